// A field that suggests names as one types, since there may be too many to list.

import { api } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { field } from '../public/form.js';
import { newest } from '../ui/refresh.js';
import { complain } from '../ui/toast.js';

/**
 * A field in which to choose one person, or nobody.
 * @param {string | null} id Who is chosen at first.
 * @param {AbortSignal} signal
 * @param {() => void} changed
 * @param {string} placeholder
 * @returns {Promise<{element: HTMLElement, id: () => string | undefined}>}
 */
export async function personPicker(id, signal, changed, placeholder) {
  /** @type {{id: string, name: string} | undefined} */
  let chosen = id ? await api('get', 'people/{person}', { params: { person: id }, signal }) : undefined;
  const input = h('input', { name: 'person', type: 'search', placeholder, autocomplete: 'off', value: chosen?.name ?? '' });
  const suggestions = h('datalist', { id: 'people-suggested' });
  const note = h('small', { role: 'status' });
  input.setAttribute('list', suggestions.id);

  const search = newest(signal, async (signal) => {
    const q = input.value.trim();
    const { people } = await api('get', 'people', { params: { q, limit: 20 }, signal });
    fill(suggestions, ...people.map(({ name }) => new Option(name, name)));
    const meant = q ? people.find(({ name }) => name === q) ?? (people.length === 1 ? people[0] : undefined) : undefined;
    note.textContent = !q || meant ? '' : people.length ? 'Several fit. Choose one.' : 'Nobody has that name.';
    if (meant?.id === chosen?.id) return;
    chosen = meant;
    changed();
  });
  input.oninput = () => search().catch(complain);

  const element = field('Person', input);
  element.append(suggestions, note);
  return { element, id: () => chosen?.id };
}
