// How each device of the site stands.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { count, line } from '../ui/format.js';
import { badge, button, card, row, symbol } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { beginLockdown, endLockdown, expel, invite, leave, promote } from './actions.js';
import { atManagers, manages, roleNames, standing } from './words.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/** @type {import('../shell.js').Page} */
export async function devicesTab({ me, signal, reload }) {
  const admin = may(me, 'admin');
  const [notices, actions, list] = [h('div', { class: 'stack notices' }), h('div', { class: 'actions' }), h('ul', { class: 'rows' })];
  /** @type {Schemas['Fleet']} */
  let site;

  async function refresh() {
    site = await api('get', 'fleet', { signal });
    if (!site.role) return reload();
    const manager = manages(site.role);
    redraw(notices,
      site.lockdown && h('p', { class: 'notice warn' }, h('strong', {}, 'The whole site is in lockdown.'), manager && ' It holds at each device that is in step.'),
      ...site.problems.map((problem) => h('p', { class: 'notice bad' }, explain(problem))),
      site.role === 'door' && h('p', { class: 'notice neutral' }, atManagers(site)));
    redraw(actions,
      manager && admin && button('Invite a device', invite, { class: 'primary', icon: 'plus' }),
      manager && !site.lockdown && may(me, 'operator') && button('Lock down the site', () => beginLockdown(refresh), { class: 'danger', icon: 'lock' }),
      manager && site.lockdown && admin && button('End the lockdown', () => endLockdown(refresh)),
      admin && button('Leave the site', () => leave(site, reload), { class: 'plain' }));
    const last = (/** @type {Schemas['Device']} */ { role }) => Number(role === 'expelled');
    redraw(list, ...[...site.devices].sort((a, b) => last(a) - last(b)).map(deviceRow));
  }

  /** @param {Schemas['Device']} device */
  function deviceRow(device) {
    const [state, tone = 'neutral'] = standing(site, device) ?? [];
    const founder = admin && site.role === 'founder';
    const expellable = device.role === 'door' ? admin && manages(site.role) : device.role === 'manager' && founder;
    const element = row(symbol(manages(device.role) ? 'system' : 'door', tone), device.name,
      line(roleNames[device.role], device.this && 'this device', device.doors.length > 0 && `doors: ${device.doors.join(', ')}`),
      state && badge(state, tone),
      founder && device.role === 'door' && button('Promote', () => promote(device, refresh), { class: 'plain' }),
      expellable && button('Expel', () => expel(device, site, refresh), { class: 'plain' }));
    // Without its id, a row would keep its buttons when another device of that name took its place.
    element.id = device.id;
    if (device.unconfirmed.length) {
      element.querySelector('.words')?.append(h('small', { class: 'cause' }, `Has not confirmed ${count(device.unconfirmed.length, 'erasure')}`));
    }
    return element;
  }

  return [await poll(signal, refresh), notices, actions, card('Devices', null, list)];
}
