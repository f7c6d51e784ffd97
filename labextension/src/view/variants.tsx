import { caretRightIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { Loop, Region, Variant } from '../protocol';
import { Icon, Notes, NoteView, Prose } from './bits';
import { PlaceLink } from './place';
import { count, size } from './wording';

/** A region's variants. The latest starts open, as the one that the last failed guard led to. */
export function RegionView(props: { region: Region; isWhole: boolean }): React.JSX.Element {
  const { place, variants } = props.region;
  return (
    <>
      <h5>{props.isWhole ? 'Variants' : `Loop on line ${place.line}`}</h5>
      {variants.map((variant, index) => (
        <details key={index} className="jp-Jit-variant" open={index === variants.length - 1}>
          <summary>
            <Icon icon={caretRightIcon} mod="caret" />
            <strong>Variant {index + 1}</strong>
            <span className="jp-Jit-facts">
              {variant.declined && <span>Python</span>}
              {variant.hits > 0 && <span>{count(variant.hits, 'hit')}</span>}
              {variant.threads > 1 && <span>{count(variant.threads, 'thread')}</span>}
            </span>
          </summary>
          <VariantView variant={variant} />
        </details>
      ))}
    </>
  );
}

function VariantView({ variant }: { variant: Variant }): React.JSX.Element {
  const { declined, trigger, guards, loops, transfers } = variant;
  const hint = { tone: 'hint', remedy: '', count: 0 } as const;
  return (
    <div>
      {trigger && <NoteView note={{ ...hint, title: 'a guard failed', text: trigger }} />}
      {declined && <NoteView note={{ ...hint, title: 'not compiled', text: declined }} />}
      {guards.length > 0 && <Guards guards={guards} />}
      {loops.length > 0 && <h6>Loops</h6>}
      <Nest loops={loops} />
      {transfers && (
        <>
          <h6>Transfers</h6>
          <ul className="jp-Jit-guards">
            <li>{`${size(transfers.up.bytes)} to the GPU, in ${count(transfers.up.count, 'upload')}`}</li>
            <li>{`${size(transfers.down.bytes)} back, in ${count(transfers.down.count, 'download')}`}</li>
          </ul>
        </>
      )}
    </div>
  );
}

/** The user's names come first, before such things as "the loop's sequence". */
function Guards({ guards }: Pick<Variant, 'guards'>): React.JSX.Element {
  const unnamed = guards.filter(guard => guard.source.startsWith('the '));
  return (
    <>
      <h6>Guards</h6>
      <ul className="jp-Jit-guards">
        {guards
          .filter(guard => !unnamed.includes(guard))
          .map(({ source, assumptions }) => (
            <li key={source}>
              <strong>
                <code>{source}</code>
              </strong>{' '}
              <Prose text={assumptions.join(', ')} />
            </li>
          ))}
        {unnamed.map(({ source, assumptions }) => (
          <li key={source} className="jp-mod-minor">
            <Prose text={`${source} ${assumptions.join(', ')}`} />
          </li>
        ))}
      </ul>
    </>
  );
}

/** `loops` has each loop before those inside it. */
function Nest({ loops }: { loops: Loop[] }): React.ReactNode {
  const nests: [Loop, ...Loop[]][] = [];
  for (const loop of loops) {
    const last = nests.at(-1);
    if (last && loop.depth > last[0].depth) {
      last.push(loop);
    } else {
      nests.push([loop]);
    }
  }
  return (
    nests.length > 0 && (
      <ul className="jp-Jit-nest">
        {nests.map(([loop, ...inner], index) => (
          <li key={index}>
            <PlaceLink place={loop.place} />
            <div className="jp-Jit-loopBody">
              <div className="jp-Jit-facts">
                {loop.facts.map((fact, index) => (
                  <span key={index}>
                    <Prose text={fact} />
                  </span>
                ))}
              </div>
              <Notes notes={loop.notes} />
              <Nest loops={inner} />
            </div>
          </li>
        ))}
      </ul>
    )
  );
}
