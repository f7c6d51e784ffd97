import type { Activity, Cell, Part, Totals } from '../protocol';

/** A line of the tree: a cell, or one of its parts. */
export interface Row {
  /** Stays the same when the cell runs again. */
  id: string;
  parent: string | null;
  cell: Cell;
  part: Part | null;
  /** False if the cell was deleted, or belongs to another notebook on the same kernel. */
  isHere: boolean;
  activity: Activity | null;
}

export function totalsOf(row: Row): Totals {
  return row.part ?? row.cell;
}

/** Returns each cell followed by its parts. This notebook's come first, the costliest on top. */
export function listRows(
  cells: Cell[],
  activity: Activity | null,
  isHere: (cell: Cell) => boolean,
): Row[] {
  const tops = cells.map((cell): Row => ({
    id: cell.id ?? String(cell.key),
    parent: null,
    cell,
    part: null,
    isHere: isHere(cell),
    activity: activity?.cell === cell.key ? activity : null,
  }));
  return tops
    .sort((a, b) => Number(b.isHere) - Number(a.isHere) || byCost(a, b))
    .flatMap(top => [top, ...partRows(top).sort(byCost)]);
}

function partRows(top: Row): Row[] {
  const { parts } = top.cell;
  const line = top.activity?.line ?? 0;
  // Parts come in the order of the source, so of nested functions the last is the innermost.
  const busy = parts.filter(part => part.place.line <= line && line <= part.lastLine).at(-1);
  return parts.map((part, index) => {
    const namesakes = parts.slice(0, index).filter(other => other.name === part.name);
    return {
      ...top,
      id: `${top.id}/${namesakes.length}/${part.name}`,
      parent: top.id,
      part,
      activity: part === busy ? top.activity : null,
    };
  });
}

/** With what is under way, which the kernel has not counted yet. */
export function secondsOf(row: Row): Totals['seconds'] {
  const seconds = { ...totalsOf(row).seconds };
  if (row.activity) {
    seconds[row.activity.stage === 'native' ? 'native' : 'compiling'] += row.activity.seconds;
    seconds.total += row.activity.seconds;
  }
  return seconds;
}

function byCost(a: Row, b: Row): number {
  return secondsOf(b).total - secondsOf(a).total;
}
