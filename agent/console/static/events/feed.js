// A list of events that grows at the top as they happen.

import { api, url } from '../public/api.js';
import { h } from '../public/dom.js';
import { button } from '../ui/parts.js';

/** @typedef {import('../public/api.js').Schemas['Event']} Event */
/** @typedef {NonNullable<import('../public/api.js').Params<import('../public/api.js').Routes['events/export']['get']>>} Filter */

/**
 * @param {object} options
 * @param {Filter} options.filter
 * @param {(event: Event) => HTMLElement} options.draw
 * @param {HTMLElement} options.nothing Shown while the list is empty.
 * @param {number} [options.only] Keeps the list to this many, with no way to older ones.
 * @param {(event: Event) => boolean} [options.omit] Leaves events out of such a short list.
 * @param {(event: Event) => void} [options.heard] Is told of each new event, even one that is left out.
 * @param {AbortSignal} options.signal
 * @returns {Promise<HTMLElement>}
 */
export async function feed({ filter, draw, nothing, only, omit, heard, signal }) {
  const list = h('ul', { class: 'rows' });
  /** @type {number | undefined} */
  let next;
  const older = button('Show older', async () => append(await page(next)));
  const isNew = (/** @type {Event} */ event) => !list.children.namedItem(event.id);
  const rows = (/** @type {Event[]} */ events) => events.filter(isNew).map((event) => Object.assign(draw(event), { id: event.id }));

  /** @param {number | undefined} before */
  async function page(before) {
    const found = await api('get', 'events', { params: { ...filter, before, limit: omit ? undefined : only }, signal });
    return { ...found, events: found.events.filter((event) => !omit?.(event)).slice(0, only) };
  }

  /** @param {{events: Event[], next?: number}} found */
  function append(found) {
    list.append(...rows(found.events));
    next = found.next;
    older.hidden = Boolean(only) || !next;
    nothing.hidden = list.childElementCount > 0;
  }

  /** @param {Event[]} events The newest first. */
  function prepend(events) {
    list.prepend(...rows(events));
    while (only && list.childElementCount > only) list.lastElementChild?.remove();
    nothing.hidden = list.childElementCount > 0;
  }

  // Fills in what happened while the stream was closed. Too much to join up starts the list again.
  async function catchUp() {
    const found = await page(undefined);
    if (!found.events.every(isNew)) return prepend(found.events.slice(0, found.events.findIndex((event) => !isNew(event))));
    list.replaceChildren();
    append(found);
  }

  await catchUp();
  if (!filter.until) {
    const { person, camera, door, type, since } = filter;
    const wanted = (/** @type {Event} */ event) => !omit?.(event) && (!since || new Date(event.time) >= new Date(since));
    listen(url('events/stream', { person, camera, door, type }), signal, catchUp, (event) => {
      heard?.(event);
      prepend([event].filter(wanted));
    });
  }
  return h('div', { class: 'feed' }, list, nothing, older);
}

/**
 * Holds a stream open while the tab is in view: over plain HTTP, all tabs share six connections.
 * @param {string} address
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} opened Finishes before any event that follows is taken.
 * @param {(event: Event) => void} take
 */
function listen(address, signal, opened, take) {
  /** @type {EventSource | undefined} */
  let source;
  let turn = Promise.resolve();
  function retry() {
    source?.close();
    setTimeout(connect, 3000);
  }
  function connect() {
    source?.close();
    if (signal.aborted || document.hidden) return;
    source = new EventSource(address);
    source.onopen = () => (turn = turn.then(opened).catch(retry));
    source.onmessage = ({ data }) => (turn = turn.then(() => take(JSON.parse(data))));
    // A stream does not say why it failed. Asking reveals a sign-in that has ended.
    source.onerror = () => {
      retry();
      api('get', 'session', { signal }).catch(() => {});
    };
  }
  document.addEventListener('visibilitychange', connect, { signal });
  signal.addEventListener('abort', connect);
  connect();
}
