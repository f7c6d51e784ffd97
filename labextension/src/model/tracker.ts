import type { ISessionContext } from '@jupyterlab/apputils';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';
import type { IDisposable } from '@lumino/disposable';
import { Signal } from '@lumino/signaling';

import { Feed, type FeedState } from './feed';

/** Why there is no kernel to listen to. */
type Obstacle =
  | { kind: 'no-notebook' | 'no-kernel' | 'connecting' | 'restarting' | 'disconnected' | 'dead' }
  | { kind: 'not-python'; language: string };

export type Situation = Obstacle | FeedState;

/** Keeps a feed on the kernel of the current notebook, whenever that kernel can answer. */
export class KernelTracker implements IDisposable {
  readonly changed = new Signal<this, void>(this);
  notebook: NotebookPanel | null = null;
  isDisposed = false;

  private source: Feed | Obstacle = { kind: 'no-notebook' };

  constructor(private readonly notebooks: INotebookTracker) {
    notebooks.currentChanged.connect(this.follow, this);
    this.follow();
  }

  get situation(): Situation {
    return this.source instanceof Feed ? this.source.state : this.source;
  }

  dispose(): void {
    this.isDisposed = true;
    Signal.clearData(this);
    this.leave();
  }

  private leave(): void {
    if (this.source instanceof Feed) {
      this.source.unsubscribe();
    }
    this.replace({ kind: 'no-notebook' });
  }

  private follow(): void {
    this.leave();
    Signal.disconnectReceiver(this);
    this.notebooks.currentChanged.connect(this.follow, this);
    this.notebook = this.notebooks.currentWidget;
    if (this.notebook) {
      const { context, sessionContext } = this.notebook;
      sessionContext.kernelChanged.connect(this.reconsider, this);
      sessionContext.statusChanged.connect(this.reconsider, this);
      sessionContext.connectionStatusChanged.connect(this.reconsider, this);
      context.pathChanged.connect(this.announce, this);
      context.model.cells.changed.connect(this.announce, this);
      // A notebook that opens without a kernel gives no other sign of it.
      void sessionContext.ready.then(() => this.reconsider());
    }
    this.reconsider();
  }

  private reconsider(): void {
    if (this.isDisposed) {
      return;
    }
    const found = examine(this.notebook?.sessionContext);
    if ('kind' in found) {
      this.replace(found);
    } else if (!(this.source instanceof Feed && this.source.kernel === found)) {
      const feed = new Feed(found);
      feed.changed.connect(() => this.announce());
      this.replace(feed);
    }
  }

  private replace(source: Feed | Obstacle): void {
    if (this.source instanceof Feed) {
      this.source.dispose();
    }
    this.source = source;
    this.announce();
  }

  private announce(): void {
    this.changed.emit();
  }
}

function examine(context: ISessionContext | undefined): Kernel.IKernelConnection | Obstacle {
  if (!context) {
    return { kind: 'no-notebook' };
  }
  const kernel = context.session?.kernel;
  if (!kernel) {
    return { kind: context.hasNoKernel ? 'no-kernel' : 'connecting' };
  }
  const language = context.specsManager.specs?.kernelspecs[kernel.name]?.language;
  if (language && !/python/i.test(language)) {
    return { kind: 'not-python', language };
  }
  if (kernel.status === 'dead') {
    return { kind: 'dead' };
  }
  if (context.isRestarting || kernel.status.endsWith('restarting')) {
    return { kind: 'restarting' };
  }
  return kernel.connectionStatus === 'connected' ? kernel : { kind: kernel.connectionStatus };
}
