// The events of every device, as they answer now.

import { briefRow } from '../events/row.js';
import { typeNames } from '../events/words.js';
import { personPicker } from '../people/picker.js';
import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { address, line } from '../ui/format.js';
import { button, empty, select } from '../ui/parts.js';
import { newest, redraw } from '../ui/refresh.js';
import { complain } from '../ui/toast.js';

/** @type {import('../shell.js').Page} */
export async function siteEventsTab({ query, signal }) {
  const update = () => search().catch(complain);
  const [{ devices }, person] = await Promise.all([api('get', 'fleet', { signal }), personPicker(query.get('person'), signal, update, 'Anyone')]);
  const names = devices.filter(({ role }) => role !== 'expelled').map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  const device = select('device', [['', 'All devices'], ...names], query.get('device'));
  const type = select('type', [['', 'All kinds'], ...Object.entries(typeNames)], query.get('type'));
  const [since, until] = ['since', 'until'].map((name) => h('input', { name, type: 'datetime-local', value: query.get(name) ?? '' }));
  for (const control of [device, type, since, until]) control.onchange = update;
  const [list, missing] = [h('ul', { class: 'rows' }), h('p', { class: 'notice warn', role: 'status' })];
  const asking = h('p', { class: 'quiet' }, 'Asking the devices…');
  const nothing = empty('clock', 'No events fit', 'Try a longer time, or fewer filters.');
  const older = button('Show older', () => showOlder());
  /** @type {() => Promise<void>} */
  let showOlder;

  const search = newest(signal, async (signal) => {
    const chosen = { person: person.id(), device: device.value, type: type.value, since: since.value, until: until.value };
    history.replaceState(null, '', address('site/events', chosen));
    const filter = { ...chosen, type: [/** @type {keyof typeof typeNames} */ (type.value)], since: since.value && new Date(since.value).toISOString() };
    const silent = new Set();
    let before = until.value && new Date(until.value).toISOString();
    showOlder = async () => {
      asking.hidden = false;
      nothing.hidden = older.hidden = true;
      const found = await api('get', 'fleet/events', { params: { ...filter, until: before }, signal }).finally(() => (asking.hidden = !signal.aborted));
      for (const event of found.events.filter(({ id }) => !list.children.namedItem(id))) {
        const element = Object.assign(briefRow(event), { id: event.id });
        const place = element.querySelector('small:last-child');
        if (place) place.textContent = line(event.device, place.textContent ?? '');
        list.append(element);
      }
      // The next page takes in the last millisecond again, which may have more events.
      const oldest = found.events.at(-1);
      before = oldest ? new Date(Date.parse(oldest.time) + 1).toISOString() : before;
      for (const each of found.missing) silent.add(`${each.device} (${each.reason})`);
      redraw(missing, silent.size > 0 && `Events may be missing from ${[...silent].join(', ')}.`);
      older.hidden = !found.more;
      nothing.hidden = list.childElementCount > 0;
    };
    list.replaceChildren();
    await showOlder();
  });
  void update();

  const filters = h('details', { class: 'filters', open: String(query) !== '' || matchMedia('(min-width: 48rem)').matches },
    h('summary', {}, 'Filters'),
    h('div', {}, person.element, field('Device', device), field('Kind', type), field('From', since), field('To', until)));
  return [filters, missing, h('div', { class: 'card feed' }, list, asking, nothing, older)];
}
