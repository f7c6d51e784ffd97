import type { JupyterFrontEnd } from '@jupyterlab/application';
import { type INotebookTracker, NotebookActions } from '@jupyterlab/notebook';

import { canToggle, hasMagic, toggleMagic } from './magic';
import { boltIcon } from './view/icons';
import type { Sidebar } from './view/panel';

export const CommandIDs = {
  open: 'jupyter-jit:open',
  toggle: 'jupyter-jit:toggle',
  load: 'jupyter-jit:load',
} as const;

export const LOAD_LINE = '%load_ext jupyter_jit';

const describedBy = { args: { type: 'object', properties: {} } };

export function addCommands(
  { commands, shell }: JupyterFrontEnd,
  notebooks: INotebookTracker,
  sidebar: Sidebar,
): void {
  commands.addCommand(CommandIDs.open, {
    label: 'Show JIT Compiler',
    describedBy,
    execute: () => shell.activateById(sidebar.id),
  });

  const editableCell = () => {
    const cell = notebooks.activeCell?.model;
    return cell && shell.currentWidget === notebooks.currentWidget && canToggle(cell) ? cell : null;
  };
  commands.addCommand(CommandIDs.toggle, {
    label: 'Toggle %%jit on This Cell',
    caption: 'Add or remove the %%jit line of the current cell',
    icon: args => (args.toolbar ? boltIcon : undefined),
    describedBy: { args: { type: 'object', properties: { toolbar: { type: 'boolean' } } } },
    isEnabled: () => editableCell() !== null,
    isToggled: () => !!notebooks.activeCell && hasMagic(notebooks.activeCell.model),
    execute: () => {
      const cell = editableCell();
      if (cell) {
        toggleMagic(cell);
        refresh();
      }
    },
  });
  const refresh = () => commands.notifyCommandChanged(CommandIDs.toggle);
  notebooks.activeCellChanged.connect(refresh);
  shell.currentChanged?.connect(refresh);

  commands.addCommand(CommandIDs.load, {
    label: `Run ${LOAD_LINE} in This Notebook`,
    describedBy,
    isEnabled: () => notebooks.currentWidget !== null,
    execute: async () => {
      const panel = notebooks.currentWidget;
      if (!panel) {
        return;
      }
      // A cell that does more than load is not ours to run.
      const find = () =>
        panel.content.widgets.find(
          ({ model }) =>
            model.type === 'code' && model.sharedModel.getSource().trim() === LOAD_LINE,
        );
      if (!find()) {
        const metadata = { trusted: true };
        panel.model?.sharedModel.insertCell(0, { cell_type: 'code', source: LOAD_LINE, metadata });
      }
      const cell = find();
      await NotebookActions.runCells(panel.content, cell ? [cell] : [], panel.sessionContext);
    },
  });
}
