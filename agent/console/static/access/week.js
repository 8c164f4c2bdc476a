// A picture of weekly hours.

import { h } from '../public/dom.js';
import { dayNames, holiday } from './hours.js';

/** @param {string} time */
const share = (time) => (Number(time.slice(0, 2)) + Number(time.slice(3)) / 60) / 24;

/**
 * @param {import('./hours.js').Period[]} periods
 * @returns {HTMLElement} It adds nothing to the words beside it, so screen readers pass over it.
 */
export function week(periods) {
  const tracks = dayNames.map(() => h('div', { class: 'track' }));

  /**
   * @param {number} day
   * @param {number} from
   * @param {number} until
   */
  function mark(day, from, until) {
    if (until > from) Object.assign(tracks[day].appendChild(h('span')).style, { left: `${100 * from}%`, width: `${100 * (until - from)}%` });
  }

  for (const period of periods) {
    const [from, until] = [share(period.from), share(period.until)];
    for (const day of period.days) {
      mark(day, from, until > from ? until : 1);
      if (until < from && day !== holiday) mark((day + 1) % 7, 0, until);
    }
  }
  return h('div', { class: 'week', ariaHidden: 'true' },
    ...tracks.flatMap((track, day) => [h('small', {}, dayNames[day]), track]),
    h('div', { class: 'scale' }, ...['0', '6', '12', '18', '24'].map((hour) => h('small', {}, hour))));
}
