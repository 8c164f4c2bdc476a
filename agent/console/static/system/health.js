// The daemon's health in plain words.

import { faultTitle } from '../events/words.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { count, line, moment } from '../ui/format.js';
import { badge } from '../ui/parts.js';

/**
 * @param {import('../public/api.js').Schemas['System']} system
 * @returns {{summary: HTMLElement, faults: HTMLElement[]}}
 */
export function health({ faults }) {
  return {
    summary: faults.length ? badge(count(faults.length, 'problem'), 'bad') : badge('All is well', 'good'),
    faults: faults.map(({ fault, camera, reason, since }) =>
      h('div', { class: 'notice bad' }, h('strong', {}, line(faultTitle(fault), camera, `since ${moment(since)}`)), h('p', {}, explain(reason)))),
  };
}
