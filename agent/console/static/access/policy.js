// Who may enter: the rules, and what they rest on.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { count, line } from '../ui/format.js';
import { button, card, empty, link, row } from '../ui/parts.js';
import { may, mayEdit } from '../ui/roles.js';
import { clockCard } from './clock.js';
import { editGroup, groupsCard } from './groups.js';
import { holidaysCard } from './holidays.js';
import { readHours, sayHours } from './hours.js';
import { week } from './week.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/** @type {import('../shell.js').Page} */
export async function policyTab({ me, signal, reload }) {
  const admin = mayEdit(me, 'admin');
  const [policy, clock] = await Promise.all([api('get', 'access', { signal }), clockCard(may(me, 'admin'), signal)]);
  return [h('div', { class: 'split even' },
    rulesCard(policy, admin, reload),
    h('div', { class: 'stack' }, groupsCard(policy, admin, reload), holidaysCard(policy.holidays, admin, reload), clock))];
}

/**
 * @param {Schemas['Policy']} policy
 * @param {boolean} admin
 * @param {() => void} reload
 */
function rulesCard({ doors, groups, rules }, admin, reload) {
  const add = (/** @type {string} */ look) => link('Add a rule', '#/rule', { class: look, icon: 'plus' });
  if (!rules.length) {
    const next = !doors.length ? link('See how to add a door', '#/doors', { class: 'primary' })
      : !groups.length ? button('Begin with a group', () => editGroup(undefined, reload), { class: 'primary' }) : add('primary');
    return card('Rules', null, empty('door', 'No rules yet', 'A rule gives a group of people some doors at some hours. Until then, people open only doors of their own.', admin && next));
  }

  /** @param {Schemas['Rule']} rule */
  function ruleRow({ id, name, group, doors: given, hours }) {
    const { name: who, members = 0 } = groups.find((each) => each.id === group) ?? {};
    const gone = given.filter((door) => !doors.includes(door));
    const periods = readHours(hours);
    const item = row(null, name, line(`${who} (${count(members, 'person', 'people')})`, given.join(', ')), admin && link('Change', `#/rule/${id}`, { ariaLabel: `Change ${name}` }));
    item.append(h('div', { class: 'more flush' },
      periods ? h('details', { open: rules.length <= 3 }, h('summary', {}, sayHours(hours)), week(periods)) : h('p', { class: 'quiet' }, hours),
      gone.length > 0 && h('p', { class: 'notice warn' }, `No door is now called ${gone.join(' or ')}. If it was renamed, give it again.`)));
    return item;
  }
  return card('Rules', admin && add(''), h('ul', { class: 'rows' }, ...rules.map(ruleRow)));
}
