import type { Activity, State } from '../protocol';

export const STATE_WORDS: Record<State, string> = {
  native: 'native',
  mixed: 'partly native',
  python: 'Python',
  cold: 'not compiled yet',
};

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  return scaled(seconds * 1e6, ['µs', 'ms', 's']);
}

export function size(bytes: number): string {
  return scaled(bytes, ['B', 'kB', 'MB', 'GB']);
}

/** Each unit is a thousand of the one before it. */
function scaled(amount: number, [unit = '', ...larger]: string[]): string {
  if (amount >= 999.5 && larger.length) {
    return scaled(amount / 1000, larger);
  }
  return `${amount.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`;
}

export function percentDone({ done, total }: Activity): number | undefined {
  return done !== null && total ? Math.floor((100 * done) / total) : undefined;
}

export function doing(activity: Activity): string {
  if (activity.stage !== 'native') {
    return 'compiling';
  }
  const percent = percentDone(activity);
  return percent === undefined ? 'running' : `running, ${percent}%`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
