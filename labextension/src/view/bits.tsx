/** Small pieces that the tree and the details share. */

import type { LabIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { Note } from '../protocol';
import { TONE_ICONS } from './icons';
import { capitalized, count } from './wording';

/** It is always next to words that say the same. */
export function Icon({ icon, mod }: { icon: LabIcon; mod: string }): React.JSX.Element {
  return (
    <span className={`jp-Jit-icon jp-mod-${mod}`} aria-hidden>
      <icon.react tag={null} />
    </span>
  );
}

/** The kernel's sentences have names and code between backticks. */
export function Prose({ text }: { text: string }): React.JSX.Element {
  const pieces = text.split(/`([^`]+)`/);
  return (
    <>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</>
  );
}

export function Notes({ notes }: { notes: Note[] }): React.ReactNode {
  return notes.map((note, index) => <NoteView key={index} note={note} />);
}

export function NoteView({ note }: { note: Note }): React.JSX.Element {
  return (
    <div className="jp-Jit-note">
      <Icon icon={TONE_ICONS[note.tone]} mod={note.tone} />
      <div>
        <strong>{capitalized(note.title)}</strong>
        {note.count > 0 && ` (${count(note.count, 'time')})`}
        {note.text && <Prose text={`: ${note.text}`} />}
        {note.remedy && (
          <div className="jp-Jit-remedy">
            <Prose text={`Remedy: ${note.remedy}`} />
          </div>
        )}
      </div>
    </div>
  );
}
