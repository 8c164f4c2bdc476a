// The People page. The server searches and pages, so its size does not depend on how many there are.

import { api, url } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { address, count } from '../ui/format.js';
import { button, empty, heading, link, portrait } from '../ui/parts.js';
import { newest } from '../ui/refresh.js';
import { may, mayEdit } from '../ui/roles.js';
import { complain } from '../ui/toast.js';

const pageSize = 48;

/** @type {import('../shell.js').Page} */
export async function peoplePage({ me, query, signal }) {
  let offset = Math.max(0, parseInt(query.get('offset') ?? '') || 0);
  const search = h('input', { name: 'q', type: 'search', placeholder: 'Search by name', ariaLabel: 'Search by name', autocomplete: 'off', value: query.get('q') ?? '' });
  const results = h('div');
  const tally = h('small', { role: 'status' });
  const previous = button('Previous', () => turn(-pageSize));
  const next = button('Next', () => turn(pageSize));
  const add = () => mayEdit(me, 'operator') && link('Add a person', '#/enrol', { class: 'primary', icon: 'plus' });

  const load = newest(signal, async (signal) => {
    const q = search.value.trim();
    history.replaceState(null, '', address('people', { q, offset: offset ? String(offset) : '' }));
    const { people, total } = await api('get', 'people', { params: { q, offset, limit: pageSize }, signal });
    if (offset && !people.length) return turn(-offset);
    const paged = total > pageSize;
    const range = paged ? `${(offset + 1).toLocaleString()}–${(offset + people.length).toLocaleString()} of ` : '';
    tally.textContent = total ? range + count(total, 'person', 'people') : '';
    previous.hidden = next.hidden = !paged;
    previous.disabled = offset === 0;
    next.disabled = offset + pageSize >= total;
    search.hidden = !total && !q && document.activeElement !== search;
    if (total) fill(results, h('ul', { class: 'people' }, ...people.map(personCard)));
    else if (q) fill(results, empty('people', 'Nobody has that name', 'Try a shorter part of it.'));
    else fill(results, empty('people', 'Nobody is enrolled yet', mayEdit(me, 'operator') ? 'Stand before a camera for a few seconds, or add photos.' : me.atPlainDoor ? 'People are added at a manager.' : 'Ask an operator or an admin to add people.', add()));
  });

  /** @param {number} by */
  async function turn(by) {
    offset = Math.max(0, offset + by);
    await load();
    scrollTo(0, 0);
  }

  search.oninput = () => turn(-offset).catch(complain);
  await load();
  return [heading('People', link('Consent', '#/consent'), may(me, 'admin') && link('Import', '#/import', { icon: 'upload', ariaLabel: 'Import and export' }), !search.hidden && add()), search, results, h('div', { class: 'heading' }, tally, h('div', { class: 'actions' }, previous, next))];
}

/** @param {import('../public/api.js').Schemas['Person']} person */
function personCard({ id, name, templates }) {
  return h('li', {}, h('a', { class: 'card', href: `#/people/${id}` },
    portrait(templates > 0 && url('people/{person}/crop', { person: id })),
    h('div', { class: 'words' }, h('strong', {}, name), templates ? h('small', {}, count(templates, 'photo')) : h('small', {}, 'No face'))));
}
