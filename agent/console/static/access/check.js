// Would this person get in at this time, and why.

import { denial } from '../events/door-words.js';
import { personPicker } from '../people/picker.js';
import { api } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain, field } from '../public/form.js';
import { address, line, siteTime } from '../ui/format.js';
import { badge, card, empty, link, row, symbol } from '../ui/parts.js';
import { newest } from '../ui/refresh.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/** @type {import('../shell.js').Page} */
export async function checkTab({ site, query, signal }) {
  const results = h('div', { class: 'stack', role: 'status' });
  const update = () => load().catch((error) => error.name === 'AbortError' || fill(results, h('p', { class: 'notice bad' }, explain(error))));
  const [{ time_zone }, person] = await Promise.all([api('get', 'clock', { signal }), personPicker(query.get('person'), signal, update, 'Type a name')]);
  const at = h('input', { name: 'at', type: 'datetime-local', value: query.get('at') ?? '', onchange: update });

  const load = newest(signal, async (signal) => {
    const id = person.id();
    history.replaceState(null, '', address('doors/check', { person: id, at: at.value }));
    if (!id) return fill(results, empty('person', 'Would they get in?', 'Choose a person, and a time if it is not now. Each door answers, and says why.'));
    const { doors } = await api('get', 'doors', { signal });
    const title = at.value ? `On ${siteTime(at.value, true)}` : 'Now';
    fill(results, card(title, h('a', { href: `#/people/${id}` }, 'Their page'), doors.length
      ? await verdicts(id, site, doors, at.value, signal)
      : empty('door', 'No door yet', 'There is nothing to get in at.', link('See how to add one', '#/doors'))));
  });
  await update();
  return [h('div', { class: 'pairs' }, person.element, field('Time at the site', at, `In ${time_zone}. Leave it empty for now.`)), results];
}

/**
 * @param {string} person
 * @param {Schemas['Fleet']} site In which other devices may have doors of the same names.
 * @param {Schemas['Door'][]} doors
 * @param {string} at In the site's zone, or empty for now.
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>} Each door's answer.
 */
export async function verdicts(person, site, doors, at, signal) {
  return h('ul', { class: 'rows verdicts' }, ...await Promise.all(doors.map(async ({ name, state }) => {
    const { granted, reason = '', why, note } = await api('get', 'people/{person}/explain', { params: { person, door: site.role ? `${site.device}/${name}` : name, at }, signal });
    // The rules know nothing of a lockdown.
    const barred = granted && state.lockdown;
    const tone = !granted ? 'neutral' : barred || note ? 'warn' : 'good';
    const item = row(symbol(granted ? 'check' : 'close', tone), line(name, granted ? 'may enter' : denial(reason).toLowerCase()), sentence(why), barred && badge('But in lockdown', 'warn'));
    if (note) item.append(h('p', { class: 'more' }, h('span', {}, sentence(note), ' ', h('a', { href: '#/doors/rules' }, 'See the clock'))));
    return item;
  })));
}

/** @param {string} phrase Perhaps with a pointer to a command, which is of no use here. */
function sentence(phrase) {
  return explain(phrase.replace(/; see `lintel clock`$/, ''));
}
