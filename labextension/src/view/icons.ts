/** Each state and tone has a shape of its own, so that none relies on its colour. */

import { LabIcon } from '@jupyterlab/ui-components';

import type { Note, State } from '../protocol';

const BOLT = 'M14 2 5 13.5h6L10 22l9-11.5h-6z';
const STROKE = 'fill="none" stroke="currentColor" stroke-width="2" stroke-linejoin="round"';

function icon(name: string, shapes: string): LabIcon {
  const svgstr = `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">${shapes}</svg>`;
  return new LabIcon({ name: `jupyter-jit:${name}`, svgstr });
}

export const boltIcon = icon('bolt', `<path class="jp-icon3" fill="#616161" d="${BOLT}"/>`);

export const STATE_ICONS: Record<State, LabIcon> = {
  native: icon('native', `<path fill="currentColor" d="${BOLT}"/>`),
  mixed: icon(
    'mixed',
    `<circle cx="12" cy="12" r="8" ${STROKE}/><path fill="currentColor" d="M12 4a8 8 0 0 0 0 16z"/>`,
  ),
  python: icon(
    'python',
    `<circle cx="12" cy="12" r="8" ${STROKE}/><path d="M7.5 12h9" ${STROKE}/>`,
  ),
  cold: icon('cold', `<circle cx="12" cy="12" r="8" ${STROKE} stroke-dasharray="3.3 2.98"/>`),
};

export const TONE_ICONS: Record<Note['tone'], LabIcon> = {
  problem: icon(
    'problem',
    '<path fill="currentColor" fill-rule="evenodd" d="M12 3 22 21H2zm-1 7v5h2v-5zm0 7v2h2v-2z"/>',
  ),
  hint: icon(
    'hint',
    `<circle cx="12" cy="12" r="8" ${STROKE}/><path d="M12 8v2m0 1.5V16" ${STROKE}/>`,
  ),
  good: icon('good', `<path d="m5 12.5 4.5 4.5L19 7.5" ${STROKE}/>`),
};
