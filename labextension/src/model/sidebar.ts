import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { VDomModel } from '@jupyterlab/ui-components';

import { findCell } from '../navigation';
import { listRows, type Row } from './rows';
import { KernelTracker, type Situation } from './tracker';

/** What the panel shows. It follows notebooks and kernels only between `start` and `stop`. */
export class SidebarModel extends VDomModel {
  notebook: NotebookPanel | null = null;
  situation: Situation = { kind: 'no-notebook' };

  private rows: Row[] = [];
  private tracker: KernelTracker | null = null;
  private selectedId: string | null = null;
  private readonly collapsed = new Set<string>();

  constructor(private readonly notebooks: INotebookTracker) {
    super();
  }

  /** The rows that are not inside a collapsed cell. */
  get visibleRows(): Row[] {
    return this.rows.filter(row => row.parent === null || !this.collapsed.has(row.parent));
  }

  /** The costliest part stands in until the user has chosen. */
  get selected(): Row | undefined {
    const rows = this.visibleRows;
    const firstPart = rows[1]?.part ? rows[1] : rows[0];
    return rows.find(row => row.id === this.selectedId) ?? firstPart;
  }

  partsOf(row: Row): Row[] {
    return this.rows.filter(other => other.parent === row.id);
  }

  select(id: string): void {
    this.selectedId = id;
    this.stateChanged.emit();
  }

  isExpanded(row: Row): boolean {
    return !this.collapsed.has(row.id);
  }

  setExpanded(row: Row, expanded: boolean): void {
    if (expanded) {
      this.collapsed.delete(row.id);
    } else {
      this.collapsed.add(row.id);
    }
    this.select(row.id);
  }

  /** Collapses every cell, or expands them if all are collapsed. */
  toggleAll(): void {
    if (this.visibleRows.some(row => row.part)) {
      this.rows.forEach(row => this.collapsed.add(row.parent ?? row.id));
    } else {
      this.collapsed.clear();
    }
    this.stateChanged.emit();
  }

  start(): void {
    if (!this.tracker) {
      this.tracker = new KernelTracker(this.notebooks);
      this.tracker.changed.connect(this.refresh, this);
      this.refresh(this.tracker);
    }
  }

  stop(): void {
    this.tracker?.dispose();
    this.tracker = this.notebook = null;
  }

  override dispose(): void {
    this.stop();
    super.dispose();
  }

  private refresh({ notebook, situation }: KernelTracker): void {
    this.notebook = notebook;
    this.situation = situation;
    this.rows =
      notebook && situation.kind === 'live'
        ? listRows(situation.cells, situation.activity, cell => !!findCell(notebook, cell))
        : [];
    this.stateChanged.emit();
  }
}
