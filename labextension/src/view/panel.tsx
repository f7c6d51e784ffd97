import { PathExt } from '@jupyterlab/coreutils';
import {
  collapseAllIcon,
  CommandToolbarButton,
  PanelWithToolbar,
  ReactWidget,
  SidePanel,
  ToolbarButton,
} from '@jupyterlab/ui-components';
import type { CommandRegistry } from '@lumino/commands';
import type { Message } from '@lumino/messaging';
import { AccordionPanel, type PanelLayout, Widget } from '@lumino/widgets';
import * as React from 'react';

import { CommandIDs } from '../commands';
import type { SidebarModel } from '../model/sidebar';
import { Details } from './details';
import { Empty } from './empty';
import { boltIcon } from './icons';
import { Tree } from './tree';

const NAME = 'JIT Compiler';

class View extends ReactWidget {
  constructor(protected override readonly render: () => React.JSX.Element) {
    super();
    this.addClass('jp-Jit-view');
  }
}

/** The side panel. Its model runs only while it can be seen. */
export class Sidebar extends SidePanel {
  private readonly heading = new Widget({ node: document.createElement('h2') });
  private readonly empty: View;
  private readonly tree: View;
  private readonly details: View;

  constructor(
    private readonly model: SidebarModel,
    commands: CommandRegistry,
  ) {
    super();
    this.id = 'jupyter-jit-sidebar';
    this.title.icon = boltIcon;
    this.title.caption = NAME;
    this.addClass('jp-Jit');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', NAME);

    this.heading.addClass('jp-text-truncated');
    this.header.addWidget(this.heading);
    this.empty = new View(() => <Empty situation={model.situation} commands={commands} />);
    (this.layout as PanelLayout).addWidget(this.empty);
    this.content.hide();
    this.tree = new View(() => <Tree model={model} />);
    const list = listSection(model, commands);
    list.addWidget(this.tree);
    this.addWidget(list);
    this.details = new View(() => <Details model={model} />);
    this.addWidget(this.details);
    AccordionPanel.setStretch(list, 2);
    AccordionPanel.setStretch(this.details, 3);

    model.stateChanged.connect(this.update, this);
  }

  override dispose(): void {
    this.model.dispose();
    super.dispose();
  }

  /** The browser's tab has been hidden or shown. Closing or reloading the page hides it too. */
  handleEvent(): void {
    if (this.isVisible && !document.hidden) {
      this.model.start();
    } else {
      this.model.stop();
    }
  }

  protected override onAfterAttach(): void {
    document.addEventListener('visibilitychange', this);
    this.handleEvent();
  }

  protected override onAfterDetach(): void {
    document.removeEventListener('visibilitychange', this);
    this.model.stop();
  }

  protected override onAfterShow(): void {
    this.handleEvent();
  }

  protected override onAfterHide(): void {
    this.model.stop();
  }

  protected override onUpdateRequest(message: Message): void {
    const { notebook, selected } = this.model;
    this.heading.node.textContent = notebook ? PathExt.basename(notebook.context.path) : NAME;
    this.details.title.label = selected?.part?.name ?? selected?.cell.label ?? '';
    this.empty.setHidden(selected !== undefined);
    if (selected && this.content.isHidden) {
      this.reopenSections();
    }
    this.content.setHidden(selected === undefined);
    for (const view of [this.empty, this.tree, this.details]) {
      view.update();
    }
    super.onUpdateRequest(message);
  }

  /** Lab 4.5 restores as collapsed the sections that were out of sight when it saved its layout. */
  private reopenSections(): void {
    const { content } = this;
    if (content instanceof AccordionPanel && content.widgets.every(section => section.isHidden)) {
      content.widgets.forEach((_, index) => content.expand(index));
    }
  }
}

function listSection(model: SidebarModel, commands: CommandRegistry): PanelWithToolbar {
  const section = new PanelWithToolbar();
  section.title.label = 'Compiled Code';
  section.addClass('jp-Jit-list');
  section.toolbar.node.setAttribute('aria-label', 'Compiled code actions');
  section.toolbar.addItem(
    'toggle',
    new CommandToolbarButton({
      commands,
      id: CommandIDs.toggle,
      args: { toolbar: true },
      label: '',
    }),
  );
  section.toolbar.addItem(
    'collapse',
    new ToolbarButton({
      icon: collapseAllIcon,
      tooltip: 'Collapse or expand all cells',
      onClick: () => model.toggleAll(),
    }),
  );
  return section;
}
