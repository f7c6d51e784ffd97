import type { NotebookPanel } from '@jupyterlab/notebook';
import * as React from 'react';

import { findPlace, reveal } from '../navigation';
import type { Cell, Place } from '../protocol';

/** The cell whose report is being drawn, and the notebook to look for its lines in. */
export const Origin = React.createContext<{ notebook: NotebookPanel; cell: Cell } | null>(null);

/** A line's number and text. It is a button that goes there, if the notebook has that line. */
export function PlaceLink({ place }: { place: Place }): React.JSX.Element {
  const origin = React.useContext(Origin);
  const file = place.file === origin?.cell.label ? '' : (place.file.split(/[/\\]/).at(-1) ?? '');
  const title = `${place.file}, line ${place.line}: ${place.text}`;
  const content = (
    <>
      <span className="jp-Jit-lineNumber">{file ? `${file}:${place.line}` : place.line}</span>
      <code>{place.text}</code>
    </>
  );
  const cell = origin && findPlace(origin.notebook, origin.cell, place);
  return cell ? (
    <button
      type="button"
      className="jp-Jit-place"
      title={title}
      aria-label={`Go to ${title}`}
      onClick={() => void reveal(origin.notebook, cell, place)}
    >
      {content}
    </button>
  ) : (
    <span className="jp-Jit-place" title={title}>
      {content}
    </span>
  );
}
