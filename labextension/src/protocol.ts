/**
 * What the panel and the kernel say to each other. The other side is
 * `jupyter_jit/notebook/sidebar.py`, with `jupyter_jit/views/outline.py`.
 *
 * The two may come from different releases. Fields can be added; any other change needs a new
 * version. Every version has `version` in every message.
 */

export const PROTOCOL_VERSION = 1;

/** The comm's target, its id, and the key of a request in a message's metadata. */
export const COMM = 'jupyter_jit.sidebar';

/** Starts or ends the subscription of the connection that sends it. A start is answered with every cell. */
export type Request = { version: number; watch: boolean };

export interface Message {
  version: number;
  /** The keys of all cells that the kernel still has. */
  live: number[];
  changed: Cell[];
  activity: Activity | null;
}

export type State = 'native' | 'mixed' | 'python' | 'cold';

export interface Totals {
  state: State;
  /** Those of "GPU", "parallel" and "vector" that apply to some line. */
  features: string[];
  variants: number;
  /** How many lines have a problem. */
  problems: number;
  /** `native` includes the GPU's `kernel` and `transfer`. `python` is a lower bound. */
  seconds: Record<'total' | 'native' | 'python' | 'compiling' | 'kernel' | 'transfer', number>;
}

/** One run of a `%%jit` cell. `id` is the notebook's, and `label` is like `In[3]`. */
export interface Cell extends Totals {
  key: number;
  id: string | null;
  label: string;
  notices: Reason[];
  parts: Part[];
}

export type Kind = 'function' | 'statement' | 'loop';

/** A function, or a loop or statement at the top of a cell. */
export interface Part extends Totals {
  kind: Kind;
  name: string;
  place: Place;
  lastLine: number;
  troubles: { place: Place; notes: Note[] }[];
  regions: Region[];
}

/** A line as it was when it ran. `file` is a cell's label, or a path. */
export interface Place {
  file: string;
  line: number;
  text: string;
}

/** A part, or a loop in it, that was compiled on its own. */
export interface Region {
  kind: Kind;
  place: Place;
  variants: Variant[];
}

export interface Variant {
  /** Why it runs in Python, if it does. */
  declined: string | null;
  /** The failed guard that led to it. */
  trigger: string | null;
  hits: number;
  threads: number;
  guards: { source: string; assumptions: string[] }[];
  loops: Loop[];
  transfers: Record<'up' | 'down', { count: number; bytes: number }> | null;
}

export interface Loop {
  place: Place;
  depth: number;
  facts: string[];
  notes: Note[];
}

export interface Reason {
  text: string;
  remedy: string;
}

export interface Note extends Reason {
  title: string;
  tone: 'problem' | 'hint' | 'good';
  count: number;
}

/** What is being compiled or run. `cell` is the key of the cell that has its `line`. */
export interface Activity {
  cell: number | null;
  line: number;
  name: string;
  stage: 'capture' | 'passes' | 'compile' | 'native';
  seconds: number;
  done: number | null;
  total: number | null;
}
