import { type Kernel, KernelMessage } from '@jupyterlab/services';
import type { IDisposable } from '@lumino/disposable';
import { Signal } from '@lumino/signaling';

import {
  type Activity,
  type Cell,
  COMM,
  type Message,
  PROTOCOL_VERSION,
  type Request,
} from '../protocol';

const PATIENCE_MS = 2000;

type Channel = 'control' | 'shell';

export type FeedState =
  | { kind: 'connecting' | 'not-loaded' }
  | { kind: 'other-version'; version: number }
  | { kind: 'live'; cells: Cell[]; activity: Activity | null };

/**
 * What one kernel says about its `%%jit` cells, until the feed is disposed or the kernel restarts.
 *
 * It reads the comm's messages off IOPub. Lab hands an `IComm` to only one connection of a kernel,
 * which would leave out a second notebook on it.
 */
export class Feed implements IDisposable {
  readonly changed = new Signal<this, void>(this);
  state: FeedState = { kind: 'connecting' };
  isDisposed = false;

  private cells = new Map<number, Cell>();

  constructor(readonly kernel: Kernel.IKernelConnection) {
    kernel.iopubMessage.connect(this.onMessage, this);
    this.ask();
  }

  /**
   * Tells the kernel to stop. Not for one that is restarting: the message would keep the server's
   * old socket open, and that socket would take the place of the new one.
   */
  unsubscribe(): void {
    if (!this.kernel.isDisposed && this.kernel.connectionStatus === 'connected') {
      void this.request('control', false);
    }
  }

  dispose(): void {
    this.isDisposed = true;
    Signal.clearData(this);
  }

  /**
   * Asks on the control channel, which answers while a cell runs (`sidebar.py` has the reasons).
   * A connection can lose that channel when its kernel crashes, so the shell is the second choice.
   */
  private ask(): void {
    const attempt = async (channel: Channel) => {
      if (!this.isDisposed) {
        await this.request(channel, true);
        clearTimeout(retry);
        // A kernel with the extension has answered by the time that it is done with the request.
        if (this.state.kind === 'connecting') {
          this.setState({ kind: 'not-loaded' });
        }
      }
    };
    const retry = setTimeout(() => void attempt('shell'), PATIENCE_MS);
    void attempt('control');
  }

  private async request(channel: Channel, watch: boolean): Promise<void> {
    const request: Request = { version: PROTOCOL_VERSION, watch };
    const message = KernelMessage.createMessage<KernelMessage.ICommInfoRequestMsg>({
      msgType: 'comm_info_request',
      channel: 'shell',
      session: this.kernel.clientId,
      username: this.kernel.username,
      content: { target_name: COMM },
      metadata: { [COMM]: request },
    });
    const routed: KernelMessage.IMessage = { ...message, channel };
    const future =
      channel === 'shell'
        ? this.kernel.sendShellMessage(message)
        : this.kernel.sendControlMessage(routed as KernelMessage.IControlMessage);
    await future.done.catch(() => undefined); // a restart cancels it, and ends the feed
  }

  private onMessage(_: unknown, message: KernelMessage.IIOPubMessage): void {
    if (KernelMessage.isCommMsgMsg(message) && message.content.comm_id === COMM) {
      this.receive(message.content.data as unknown as Message);
    } else if (KernelMessage.isCommCloseMsg(message) && message.content.comm_id === COMM) {
      this.cells.clear();
      this.setState({ kind: 'not-loaded' });
    } else if (this.state.kind !== 'live' && endsExecution(message)) {
      this.ask(); // that may have been `%load_ext`
    }
  }

  private receive(message: Message): void {
    if (message.version !== PROTOCOL_VERSION) {
      this.setState({ kind: 'other-version', version: message.version });
      return;
    }
    const known = [...this.cells.values(), ...message.changed];
    this.cells = new Map(
      known.filter(cell => message.live.includes(cell.key)).map(cell => [cell.key, cell]),
    );
    this.setState({ kind: 'live', cells: [...this.cells.values()], activity: message.activity });
  }

  private setState(state: FeedState): void {
    this.state = state;
    this.changed.emit();
  }
}

function endsExecution(message: KernelMessage.IIOPubMessage): boolean {
  const parent = message.parent_header as Partial<KernelMessage.IHeader>;
  return (
    KernelMessage.isStatusMsg(message) &&
    message.content.execution_state === 'idle' &&
    parent.msg_type === 'execute_request'
  );
}
