// The Doors page: how they stand, who may enter, and a check of both.

import { checkTab } from '../access/check.js';
import { policyTab } from '../access/policy.js';
import { feed } from '../events/feed.js';
import { briefRow } from '../events/row.js';
import { endLockOuts } from '../people/credentials.js';
import { h } from '../public/dom.js';
import { button, card, empty } from '../ui/parts.js';
import { poll } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { tabbed } from '../ui/tabbed.js';
import { beginLockdown, endLockdown } from './actions.js';
import { doorBoard } from './board.js';

const example = `doors:
  - name: front
    camera: porch
    asks: face_and_pin
    lock:
      line: GPIO17
      active: high
    reader:
      d0: GPIO23
      d1: GPIO24
      active: low`;

/** @type {[id: string, label: string, page: import('../shell.js').Page][]} */
const parts = [['', 'Now', stateTab], ['rules', 'Who may enter', policyTab], ['check', 'Check a person', checkTab]];

/** @type {import('../shell.js').Page} */
export function doorsPage(visit) {
  return tabbed('Doors', parts, visit);
}

/** @type {import('../shell.js').Page} */
async function stateTab({ me, signal }) {
  const begin = button('Lock down all', () => beginLockdown(undefined, board.refresh), { class: 'danger', icon: 'lock' });
  const end = button('End all lockdowns', () => endLockdown(undefined, board.refresh));
  const lockOuts = button('End PIN lock-outs', () => endLockOuts(() => {}));
  const none = noDoors();
  const some = h('div', { class: 'split' });
  const board = doorBoard({
    me, signal, detailed: true,
    changed(doors) {
      const down = doors.filter(({ state }) => state.lockdown).length;
      some.hidden = !doors.length;
      none.hidden = !some.hidden;
      begin.hidden = !may(me, 'operator') || doors.length < 2 || down === doors.length;
      lockOuts.hidden = !may(me, 'operator') || !doors.some(({ has }) => has.reader);
      end.hidden = !may(me, 'admin') || down < 2;
    },
  });
  const nothing = h('p', { class: 'quiet' }, 'Nothing yet. Each grant, denial and change at a door will appear here.');
  const [unreachable, latest] = await Promise.all([
    poll(signal, board.refresh),
    feed({ filter: { type: ['granted', 'denied', 'door'] }, draw: briefRow, nothing, only: 8, heard: board.hear, signal }),
  ]);
  some.append(h('div', { class: 'stack' }, h('div', { class: 'actions' }, begin, end, lockOuts), board.element), card('Latest', h('a', { href: '#/events' }, 'All events'), latest));
  return [unreachable, none, some];
}

function noDoors() {
  const element = empty('door', 'No door yet', 'A door drives pins and relays, so it is defined in the configuration file on the device, and never from a browser.');
  element.append(
    h('pre', { tabIndex: 0, ariaLabel: 'An example of a door' }, example),
    h('p', { class: 'quiet' }, 'Add this to ', h('code', {}, '/etc/lintel/lintel.yaml'), ' and run ', h('code', {}, 'sudo systemctl reload lintel'), '. With your own camera and pins, the door then appears here.'),
    h('p', { class: 'notice warn' }, 'Wire the way out in hardware, and keep the relay on the secure side.'));
  return element;
}
