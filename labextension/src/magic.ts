/** Puts `%%jit` on a cell, and takes it off again. */

import type { ICellModel } from '@jupyterlab/cells';

// As in `transformer.py`: `%%jit` may stand anywhere among these magics at the top of a cell.
const WRAPPERS = /^(?:[ \t]*\n|%%(?:time|timeit|capture)(?!\S).*\n)*/;
const JIT = /^%%jit(?![^\s#]).*\n?/;

/** The lines that were taken off, so that switching back on restores the options. */
const removed = new WeakMap<ICellModel, string>();

export function hasMagic(cell: ICellModel): boolean {
  return JIT.test(split(cell).rest);
}

/** Any other cell magic takes the cell's body for itself. */
export function canToggle(cell: ICellModel): boolean {
  const isEditable = cell.type === 'code' && cell.getMetadata('editable') !== false;
  return isEditable && (hasMagic(cell) || !split(cell).rest.startsWith('%%'));
}

/** Makes one edit, which the editor can undo. */
export function toggleMagic(cell: ICellModel): void {
  const { start, rest } = split(cell);
  const line = JIT.exec(rest)?.[0];
  const { sharedModel } = cell;
  // Otherwise it would be undone together with what was typed just before.
  (sharedModel as { undoManager?: { stopCapturing(): void } }).undoManager?.stopCapturing();
  if (line) {
    removed.set(cell, line.trimEnd());
    sharedModel.updateSource(start, start + line.length, '');
  } else {
    sharedModel.updateSource(0, 0, `${removed.get(cell) ?? '%%jit'}\n`);
  }
}

function split(cell: ICellModel): { start: number; rest: string } {
  const source = cell.sharedModel.getSource();
  const start = WRAPPERS.exec(source)?.[0].length ?? 0;
  return { start, rest: source.slice(start) };
}
