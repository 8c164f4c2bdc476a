// Who changed what.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { line, moment } from '../ui/format.js';
import { button, empty, row } from '../ui/parts.js';

/** @type {Record<string, string | undefined>} */
const done = { enrol: 'enrolled', rename: 'renamed', remove: 'removed', add: 'added', change: 'changed', revoke: 'revoked' };
const means = { account: '', token: 'the token ', command: 'a command of ' };

/** @type {import('../shell.js').Page} */
export async function changesTab({ signal }) {
  const list = h('ul', { class: 'rows' });
  const older = button('Show older', load);
  /** @type {number | undefined} */
  let before;

  async function load() {
    const { changes, next } = await api('get', 'changes', { params: { before }, signal });
    list.append(...changes.map(changeRow));
    before = next;
    older.hidden = !next;
  }
  await load();
  return [list.childElementCount ? h('div', { class: 'card feed' }, list, older) : empty('clock', 'No changes yet', 'Each change is listed here, with who made it.')];
}

/** @param {import('../public/api.js').Schemas['Change']} change */
function changeRow({ time, by, action, person, detail }) {
  const [thing, verb = ''] = action.replace('template', 'photo').split('.');
  const what = `${thing.charAt(0).toUpperCase()}${thing.slice(1)} ${done[verb] ?? verb}`;
  const subject = person ? person.name || 'a removed person' : detail;
  return row(null, subject ? `${what}: ${subject}` : what, line(`By ${means[by.kind]}${by.name}`, moment(time)));
}
