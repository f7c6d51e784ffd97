/** Finds the line that the kernel spoke of in a notebook that may have been edited since. */

import { type Cell as CellWidget, isCodeCellModel } from '@jupyterlab/cells';
import type { CodeMirrorEditor } from '@jupyterlab/codemirror';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Cell, Place } from './protocol';

const FLASH_MS = 1200;

/** Ids do not outlast a reload in a notebook of an old format, so the prompt serves too. */
export function findCell(notebook: NotebookPanel, cell: Cell): CellWidget | undefined {
  const withId = notebook.content.widgets.find(widget => widget.model.id === cell.id);
  return withId ?? (cell.parts[0] && findByPrompt(notebook, cell.parts[0].place));
}

/** Returns the notebook's cell that has a place in the report on `cell`, if there is one. */
export function findPlace(
  notebook: NotebookPanel,
  cell: Cell,
  place: Place,
): CellWidget | undefined {
  // A function from another cell may have been compiled in.
  return place.file === cell.label ? findCell(notebook, cell) : findByPrompt(notebook, place);
}

/** Prompts repeat after a restart, so the text has to agree as well. */
function findByPrompt(notebook: NotebookPanel, place: Place): CellWidget | undefined {
  return notebook.content.widgets.find(
    ({ model }) =>
      isCodeCellModel(model) &&
      place.file === `In[${model.executionCount ?? ''}]` &&
      model.sharedModel.getSource().includes(place.text),
  );
}

/** Scrolls to a cell, and puts the cursor at the start of a line's code. */
export async function reveal(
  { content: notebook }: NotebookPanel,
  cell: CellWidget,
  place: Place,
): Promise<void> {
  notebook.deselectAll();
  await notebook.scrollToCell(cell, 'smart');
  notebook.activeCellIndex = notebook.widgets.indexOf(cell);
  cell.inputHidden = false;
  await cell.ready;
  const editor = cell.editor as CodeMirrorEditor;
  const lines = cell.model.sharedModel.getSource().split('\n');
  const line = nearestLine(lines, place);
  const position = { line, column: Math.max(0, lines[line]?.search(/\S/) ?? 0) };
  notebook.mode = 'edit';
  editor.focus();
  editor.setSelection({ start: position, end: position });
  editor.revealPosition(position);
  requestAnimationFrame(() => flash(editor, editor.getOffsetAt(position)));
}

/** Returns, counted from 0, the line with the place's text that is nearest to where it was. */
function nearestLine(lines: string[], place: Place): number {
  const old = Math.max(0, Math.min(place.line, lines.length) - 1);
  const same = [...lines.keys()].filter(line => place.text && lines[line]?.trim() === place.text);
  return same.sort((a, b) => Math.abs(a - old) - Math.abs(b - old))[0] ?? old;
}

function flash(editor: CodeMirrorEditor, offset: number): void {
  const { node } = editor.editor.domAtPos(offset);
  const line = (node instanceof Element ? node : node.parentElement)?.closest('.cm-line');
  const backgroundColor = 'color-mix(in srgb, var(--jp-brand-color1) 35%, transparent)';
  line?.animate([{ backgroundColor, offset: 0 }], { duration: FLASH_MS, easing: 'ease-in' });
}
