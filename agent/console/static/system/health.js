// The daemon's health in plain words.

import { inAlarm } from '../doors/words.js';
import { faultTitle } from '../events/words.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { count, line, moment } from '../ui/format.js';
import { badge } from '../ui/parts.js';

/**
 * @param {import('../public/api.js').Schemas['System']} system
 * @param {import('../public/api.js').Schemas['Door'][]} [doors] Their alarms count as problems.
 * @returns {{summary: HTMLElement, faults: HTMLElement[]}}
 */
export function health({ faults }, doors = []) {
  const problems = faults.length + doors.filter(inAlarm).length;
  return {
    summary: problems ? badge(count(problems, 'problem'), 'bad') : doors.some(({ state }) => state.lockdown) ? badge('Lockdown', 'warn') : badge('All is well', 'good'),
    faults: faults.map(({ fault, camera, door, reason, since }) =>
      h('div', { class: 'notice bad' }, h('strong', {}, line(faultTitle(fault), door, camera, `since ${moment(since)}`)), fault === 'clock'
        ? h('p', {}, 'People with dates and rules with hours are denied until it is. ', h('a', { href: '#/doors/rules' }, 'See the clock'))
        : h('p', {}, explain(reason)))),
  };
}
