import * as React from 'react';

import { type Row, secondsOf } from '../model/rows';
import type { SidebarModel } from '../model/sidebar';
import type { Part, Totals } from '../protocol';
import { Notes, NoteView } from './bits';
import { Origin, PlaceLink } from './place';
import { RegionView } from './variants';
import { duration } from './wording';

/** The time, problems, guards and loops of the selected row. */
export function Details({ model }: { model: SidebarModel }): React.JSX.Element | null {
  const { notebook, selected: row } = model;
  if (!notebook || !row) {
    return null;
  }
  const parts = row.part ? [row] : model.partsOf(row);
  return (
    <Origin.Provider value={{ notebook, cell: row.cell }}>
      <div key={row.id} className="jp-Jit-details" role="group" aria-label="Details" tabIndex={0}>
        {!row.isHere && (
          <p className="jp-Jit-aside">
            This cell was deleted, or belongs to another notebook on the same kernel.
          </p>
        )}
        {row.cell.notices.map((notice, index) => (
          <NoteView key={index} note={{ ...notice, title: 'note', tone: 'hint', count: 0 }} />
        ))}
        <Times seconds={secondsOf(row)} />
        {parts.length === 0 && (
          <p className="jp-Jit-aside">Nothing here has run for long enough to be compiled.</p>
        )}
        {parts.map(each => (
          <PartView key={each.id} row={each} isNamed={!row.part} />
        ))}
      </div>
    </Origin.Provider>
  );
}

function Times({ seconds }: Pick<Totals, 'seconds'>): React.JSX.Element | null {
  const times = (
    [
      ['Native', seconds.native, ''],
      ['GPU kernels', seconds.kernel, ''],
      ['GPU transfers', seconds.transfer, ''],
      ['Compiling', seconds.compiling, ''],
      ['Python', seconds.python, '≥ '],
    ] as const
  ).filter(([, time]) => time > 0);
  if (times.length === 0) {
    return null;
  }
  return (
    <dl className="jp-Jit-times" aria-label="Time">
      {times.map(([name, time, sign]) => (
        <React.Fragment key={name}>
          <dt className={name.startsWith('GPU') ? 'jp-mod-within' : undefined}>{name}</dt>
          <dd className="jp-Jit-bar" aria-hidden>
            <span style={{ width: `${(100 * time) / seconds.total}%` }} />
          </dd>
          <dd>{sign + duration(time)}</dd>
        </React.Fragment>
      ))}
    </dl>
  );
}

function PartView({ row: { part }, isNamed }: { row: Row; isNamed: boolean }): React.ReactNode {
  return (
    part && (
      <section aria-label={part.name}>
        {isNamed && <h4 className="jp-Jit-partName">{part.name}</h4>}
        {part.regions.length === 0 && <Uncompiled part={part} />}
        {part.troubles.length > 0 && <h5>Problems</h5>}
        <ul>
          {part.troubles.map((trouble, index) => (
            <li key={index}>
              <PlaceLink place={trouble.place} />
              <Notes notes={trouble.notes} />
            </li>
          ))}
        </ul>
        {part.regions.map((region, index) => (
          <RegionView key={index} region={region} isWhole={region.kind === part.kind} />
        ))}
      </section>
    )
  );
}

function Uncompiled({ part }: { part: Part }): React.ReactNode {
  if (part.state === 'python') {
    return null; // its problem says why
  }
  return (
    <p className="jp-Jit-aside">
      {part.state === 'cold'
        ? 'It has not run for long enough to be compiled on its own.'
        : 'It is compiled into the code that calls it.'}
    </p>
  );
}
