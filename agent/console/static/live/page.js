// The Live page: the cameras, the latest events, and whether all is well.

import { feed } from '../events/feed.js';
import { briefRow } from '../events/row.js';
import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { health } from '../system/health.js';
import { card, heading, link, symbol } from '../ui/parts.js';
import { poll, redraw } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { wall } from './wall.js';

/** @type {import('../shell.js').Page} */
export async function livePage({ me, signal }) {
  const verdict = h('div', { role: 'status' });
  const notices = h('div', { class: 'stack notices' });
  const cameraWall = wall(me);

  const [unreachable, latest] = await Promise.all([
    poll(signal, async () => {
      const [{ cameras }, system] = await Promise.all([api('get', 'cameras', { signal }), api('get', 'system', { signal })]);
      const { summary, faults } = health(system);
      redraw(verdict, (cameras.length > 0 || faults.length > 0) && summary);
      redraw(notices, ...faults, cameras.length > 0 && !system.people && may(me, 'operator') && firstPerson());
      cameraWall.update(cameras);
    }),
    feed({ filter: {}, draw: briefRow, nothing: h('p', { class: 'quiet' }, 'Nothing yet. Each face that a camera sees will appear here.'), only: 8, signal }),
  ]);
  return [
    heading('Live', verdict),
    unreachable,
    notices,
    h('div', { class: 'split' }, cameraWall.element, card('Latest', h('a', { href: '#/events' }, 'All events'), latest)),
  ];
}

function firstPerson() {
  return h('div', { class: 'card next-step' },
    symbol('person', 'good'),
    h('div', { class: 'words' }, h('strong', {}, 'Next, enrol someone'), h('small', {}, 'Stand before the camera for a few seconds, or add a photo.')),
    link('Add a person', '#/enrol', { class: 'primary' }));
}
