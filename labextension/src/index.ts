import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';

import { addCommands, CommandIDs } from './commands';
import { SidebarModel } from './model/sidebar';
import { Sidebar } from './view/panel';

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-jit:sidebar',
  description: 'Shows what %%jit has compiled in the current notebook.',
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette, ILayoutRestorer],
  activate: (
    app,
    notebooks: INotebookTracker,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) => {
    const sidebar = new Sidebar(new SidebarModel(notebooks), app.commands);
    addCommands(app, notebooks, sidebar);
    app.shell.add(sidebar, 'right', { type: 'JIT Compiler' });
    restorer?.add(sidebar, sidebar.id);
    for (const command of Object.values(CommandIDs)) {
      palette?.addItem({ command, category: 'JIT Compiler' });
    }
  },
};

export default plugin;
