// The Events page.

import { personPicker } from '../people/picker.js';
import { api, url } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { field } from '../public/form.js';
import { address } from '../ui/format.js';
import { empty, heading, link, select } from '../ui/parts.js';
import { newest } from '../ui/refresh.js';
import { complain } from '../ui/toast.js';
import { feed } from './feed.js';
import { fullRow } from './row.js';
import { typeNames } from './words.js';

/** @type {import('../shell.js').Page} */
export async function eventsPage({ me, query, signal }) {
  const update = () => load().catch(complain);
  const [{ cameras }, person] = await Promise.all([api('get', 'cameras', { signal }), personPicker(query.get('person'), signal, update)]);
  const camera = select('camera', [['', 'All cameras'], ...cameras.map(({ name }) => /** @type {[string, string]} */ ([name, name]))], query.get('camera'));
  const type = select('type', [['', 'All kinds'], ...Object.entries(typeNames)], query.get('type'));
  const [since, until] = ['since', 'until'].map((name) => h('input', { name, type: 'datetime-local', value: query.get(name) ?? '' }));
  for (const control of [camera, type, since, until]) control.onchange = update;
  const download = link('Export CSV', '', { icon: 'download' });
  download.download = '';
  const results = h('div', { class: 'card' });

  const load = newest(signal, async (signal) => {
    const chosen = { person: person.id(), camera: camera.value, type: type.value, since: since.value, until: until.value };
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
    h('div', {}, person.element, field('Camera', camera), field('Kind', type), field('From', since), field('To', until)));
  return [heading('Events', download), filters, results];
}

/** @param {string} local A time in the browser's zone, or nothing. */
function instant(local) {
  return local && new Date(local).toISOString();
}
