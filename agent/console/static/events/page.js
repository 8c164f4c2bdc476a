// The Events page.

import { personPicker } from '../people/picker.js';
import { api, url } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { field } from '../public/form.js';
import { address } from '../ui/format.js';
import { empty, heading, link, select } from '../ui/parts.js';
import { newest } from '../ui/refresh.js';
import { may } from '../ui/roles.js';
import { complain } from '../ui/toast.js';
import { feed } from './feed.js';
import { fullRow } from './row.js';
import { typeNames } from './words.js';

/** @type {import('../shell.js').Page} */
export async function eventsPage({ me, query, signal }) {
  const update = () => load().catch(complain);
  const [{ cameras }, { doors }, person] = await Promise.all([api('get', 'cameras', { signal }), api('get', 'doors', { signal }), personPicker(query.get('person'), signal, update, 'Anyone')]);
  const camera = among('camera', cameras, query.get('camera'));
  const door = among('door', doors, query.get('door'));
  const type = select('type', [['', 'All kinds'], ...Object.entries(typeNames)], query.get('type'));
  const [since, until] = ['since', 'until'].map((name) => h('input', { name, type: 'datetime-local', value: query.get(name) ?? '' }));
  for (const control of [camera, door, type, since, until]) control.onchange = update;
  const download = link('Export CSV', '', { icon: 'download' });
  download.download = '';
  const results = h('div', { class: 'card' });

  const load = newest(signal, async (signal) => {
    const chosen = { person: person.id(), camera: camera.value, door: door.value, type: type.value, since: since.value, until: until.value };
    history.replaceState(null, '', address('events', chosen));
    const kind = /** @type {keyof typeof typeNames} */ (type.value);
    const filter = { ...chosen, type: [kind], since: instant(since.value), until: instant(until.value) };
    download.href = url('events/export', filter);
    const nothing = Object.values(chosen).some(Boolean)
      ? empty('clock', 'No events fit', 'Try a longer time, or fewer filters.', link('Clear the filters', '#/events'))
      : empty('clock', 'No events yet', 'Each face that a camera sees is listed here. Walk up to one to try it.', link('Watch live', '#/'));
    fill(results, await feed({ filter, draw: (event) => fullRow(event, me), nothing, signal }));
  });
  await load();

  const filters = h('details', { class: 'filters', open: String(query) !== '' || matchMedia('(min-width: 48rem)').matches },
    h('summary', {}, 'Filters'),
    h('div', {}, person.element, field('Camera', camera), door.length > 1 && field('Door', door), field('Kind', type), field('From', since), field('To', until)));
  return [heading('Events', may(me, 'admin') && link('Verify', '#/verify', { icon: 'check', ariaLabel: 'Verify the journal' }), download), filters, results];
}

/**
 * @param {string} noun
 * @param {{name: string}[]} things
 * @param {string | null} chosen It is offered even if it has since been removed, as its events remain.
 */
function among(noun, things, chosen) {
  const names = new Set(['', ...things.map(({ name }) => name), chosen ?? '']);
  return select(noun, [...names].map((name) => [name, name || `All ${noun}s`]), chosen);
}

/** @param {string} local A time in the browser's zone, or nothing. */
function instant(local) {
  return local && new Date(local).toISOString();
}
