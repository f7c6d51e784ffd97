import { Button } from '@jupyterlab/ui-components';
import type { CommandRegistry } from '@lumino/commands';
import * as React from 'react';

import { CommandIDs, LOAD_LINE } from '../commands';
import type { Situation } from '../model/tracker';
import { PROTOCOL_VERSION } from '../protocol';
import { Prose } from './bits';

interface Advice {
  title: string;
  text: string;
  code?: string;
  action?: { label: string; command: string };
}

const SELECT_KERNEL = { label: 'Select Kernel', command: 'notebook:change-kernel' };

/** What stands in the panel while there is nothing to list. */
export function Empty(props: { situation: Situation; commands: CommandRegistry }): React.ReactNode {
  const { title, text, code, action } = advise(props.situation);
  return (
    <div className="jp-Jit-empty" role="status">
      <h3>{title}</h3>
      <p>
        <Prose text={text} />
      </p>
      {code && <pre>{code}</pre>}
      {action && props.commands.hasCommand(action.command) && (
        <Button
          className="jp-mod-styled jp-mod-accept"
          onClick={() => void props.commands.execute(action.command)}
        >
          {action.label}
        </Button>
      )}
    </div>
  );
}

function advise(situation: Situation): Advice {
  switch (situation.kind) {
    case 'no-notebook':
      return { title: 'No Notebook', text: 'Open a notebook to see what `%%jit` compiles in it.' };
    case 'no-kernel':
      return {
        title: 'No Kernel',
        text: 'This notebook needs a running Python kernel.',
        action: SELECT_KERNEL,
      };
    case 'not-python':
      return {
        title: 'Not a Python Kernel',
        text: `This kernel runs ${situation.language}, and \`%%jit\` compiles only Python.`,
        action: SELECT_KERNEL,
      };
    case 'connecting':
      return { title: 'Connecting', text: 'Waiting for the kernel to answer.' };
    case 'restarting':
      return { title: 'Kernel Restarting', text: 'Cells are compiled again when you run them.' };
    case 'disconnected':
      return {
        title: 'Kernel Disconnected',
        text: 'The connection to the server was lost.',
        action: { label: 'Reconnect', command: 'notebook:reconnect-to-kernel' },
      };
    case 'dead':
      return {
        title: 'Kernel Died',
        text: 'Start a kernel, and run your cells again.',
        action: SELECT_KERNEL,
      };
    case 'not-loaded':
      return {
        title: 'Not Loaded',
        text: 'Run this line once in each new kernel:',
        code: LOAD_LINE,
        action: { label: 'Run It in This Notebook', command: CommandIDs.load },
      };
    case 'other-version': {
      const older = situation.version < PROTOCOL_VERSION ? 'the kernel' : 'JupyterLab';
      return {
        title: 'Versions Differ',
        text:
          `Upgrade jupyter-jit in the environment of ${older}, and restart it. ` +
          'Until then, `%jit_explain` shows the report.',
      };
    }
    case 'live':
      return {
        title: 'Nothing Compiled Yet',
        text: 'Put this on the first line of a slow cell, and run it:',
        code: '%%jit',
        action: { label: 'Toggle It on This Cell', command: CommandIDs.toggle },
      };
  }
}
