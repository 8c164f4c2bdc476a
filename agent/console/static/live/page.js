// The Live page: the cameras, the doors, the latest events, and whether all is well.

import { doorBoard } from '../doors/board.js';
import { routine } from '../events/door-words.js';
import { feed } from '../events/feed.js';
import { briefRow } from '../events/row.js';
import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { health } from '../system/health.js';
import { card, heading, link, symbol } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { mayEdit } from '../ui/roles.js';
import { wall } from './wall.js';

/** @type {import('../shell.js').Page} */
export async function livePage({ me, signal }) {
  const verdict = h('div', { role: 'status' });
  const notices = h('div', { class: 'stack notices' });
  const cameraWall = wall(me);
  /** @type {import('../public/api.js').Schemas['Door'][]} */
  let doors = [];
  const board = doorBoard({ me, signal, detailed: false, changed: (now) => (doors = now) });

  const [unreachable, latest] = await Promise.all([
    poll(signal, async () => {
      const [{ cameras }, system] = await Promise.all([api('get', 'cameras', { signal }), api('get', 'system', { signal }), board.refresh()]);
      const { summary, faults } = health(system, doors);
      redraw(verdict, cameras.length + doors.length + faults.length > 0 && summary);
      redraw(notices, ...faults, cameras.length > 0 && !system.people && mayEdit(me, 'operator') && firstPerson());
      cameraWall.update(cameras);
    }),
    feed({ filter: {}, draw: briefRow, nothing: h('p', { class: 'quiet' }, 'Nothing yet. Each face that a camera sees will appear here.'), only: 8, omit: routine, heard: board.hear, signal }),
  ]);
  return [
    heading('Live', verdict),
    unreachable,
    notices,
    h('div', { class: 'split' }, h('div', { class: 'stack' }, board.element, cameraWall.element), card('Latest', h('a', { href: '#/events' }, 'All events'), latest)),
  ];
}

function firstPerson() {
  return h('div', { class: 'card next-step' },
    symbol('person', 'good'),
    h('div', { class: 'words' }, h('strong', {}, 'Next, enrol someone'), h('small', {}, 'Stand before the camera for a few seconds, or add a photo.')),
    link('Add a person', '#/enrol', { class: 'primary' }));
}
