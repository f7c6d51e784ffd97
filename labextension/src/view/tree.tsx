import { caretDownIcon, caretRightIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import { type Row, secondsOf, totalsOf } from '../model/rows';
import type { SidebarModel } from '../model/sidebar';
import { findCell, reveal } from '../navigation';
import type { Activity } from '../protocol';
import { Icon } from './bits';
import { STATE_ICONS, TONE_ICONS } from './icons';
import { count, doing, percentDone, duration, STATE_WORDS } from './wording';

/** The cells and their parts, with the keys of the WAI-ARIA tree pattern. */
export function Tree({ model }: { model: SidebarModel }): React.JSX.Element {
  const { visibleRows: rows, selected } = model;
  const tree = React.useRef<HTMLDivElement>(null);
  const position = rows.findIndex(row => row === selected);

  React.useEffect(() => {
    if (tree.current?.matches(':focus')) {
      tree.current.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
    }
  }, [selected?.id]);

  const onKeyDown = (event: React.KeyboardEvent) => {
    if (selected && !event.ctrlKey && !event.metaKey && !event.altKey && !event.shiftKey) {
      const action = keyActions(model, selected, position)[event.key];
      if (action) {
        event.preventDefault();
        action();
      }
    }
  };

  // The tree keeps the focus itself, since rows change places as their times grow.
  return (
    <div
      ref={tree}
      className="jp-Jit-tree"
      role="tree"
      aria-label="Compiled cells and functions, costliest first"
      aria-activedescendant={`jp-Jit-row-${position}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {rows.map((row, index) => (
        <RowView key={row.id} model={model} row={row} index={index} isSelected={row === selected} />
      ))}
    </div>
  );
}

function keyActions(model: SidebarModel, row: Row, position: number): Record<string, () => void> {
  const rows = model.visibleRows;
  const moveTo = (index: number) => model.select(rows[index]?.id ?? row.id);
  const isOpen = model.isExpanded(row);
  return {
    ArrowDown: () => moveTo(position + 1),
    ArrowUp: () => moveTo(position - 1),
    Home: () => moveTo(0),
    End: () => moveTo(rows.length - 1),
    ArrowLeft: () => (row.parent ? model.select(row.parent) : model.setExpanded(row, false)),
    ArrowRight: () =>
      isOpen ? model.select((model.partsOf(row)[0] ?? row).id) : model.setExpanded(row, true),
    Enter: () => jump(model, row),
  };
}

function jump(model: SidebarModel, { id, cell, part }: Row): void {
  model.select(id);
  const widget = model.notebook && findCell(model.notebook, cell);
  if (model.notebook && widget) {
    void reveal(model.notebook, widget, part?.place ?? { file: cell.label, line: 1, text: '' });
  }
}

interface RowProps {
  model: SidebarModel;
  row: Row;
  index: number;
  isSelected: boolean;
}

function RowView({ model, row, index, isSelected }: RowProps): React.JSX.Element {
  const { cell, part } = row;
  const { state, features, variants, problems } = totalsOf(row);
  const { total } = secondsOf(row);
  const hasParts = !part && cell.parts.length > 0;
  const isOpen = hasParts && model.isExpanded(row);
  // An open cell leaves the progress to the part that is busy.
  const activity = isOpen && model.partsOf(row).some(each => each.activity) ? null : row.activity;
  const facts = [
    activity ? doing(activity) : STATE_WORDS[state],
    ...(isOpen ? [] : features),
    ...(variants > 1 && !isOpen ? [count(variants, 'variant')] : []),
    ...(row.isHere || part ? [] : ['not in this notebook']),
  ];
  const name = part?.name ?? cell.label;
  const toggle = (event: React.MouseEvent) => {
    event.stopPropagation();
    model.setExpanded(row, !isOpen);
  };
  return (
    <div
      id={`jp-Jit-row-${index}`}
      className={`jp-Jit-row ${part ? 'jp-mod-part' : 'jp-mod-cell'}`}
      role="treeitem"
      aria-level={part ? 2 : 1}
      aria-selected={isSelected}
      aria-expanded={hasParts ? isOpen : undefined}
      onClick={() => jump(model, row)}
    >
      {part ? (
        <Icon icon={STATE_ICONS[state]} mod={state} />
      ) : (
        <span className="jp-Jit-twisty" onClick={hasParts ? toggle : undefined}>
          {hasParts && <Icon icon={isOpen ? caretDownIcon : caretRightIcon} mod="caret" />}
        </span>
      )}
      <span className="jp-Jit-name" title={name}>
        {name}
      </span>
      <span className="jp-Jit-time">{total > 0 && duration(total)}</span>
      <span className="jp-Jit-facts">
        {facts.map(fact => (
          <span key={fact}>{fact}</span>
        ))}
        {problems > 0 && !isOpen && (
          <span className="jp-Jit-problemCount">
            <Icon icon={TONE_ICONS.problem} mod="problem" />
            {count(problems, 'problem')}
          </span>
        )}
      </span>
      {activity && <Progress activity={activity} />}
    </div>
  );
}

function Progress({ activity }: { activity: Activity }): React.JSX.Element {
  const percent = percentDone(activity);
  return (
    <span
      className="jp-Jit-progress"
      role="progressbar"
      aria-label={doing(activity)}
      aria-valuenow={percent}
    >
      <span style={{ width: percent === undefined ? undefined : `${percent}%` }} />
    </span>
  );
}
