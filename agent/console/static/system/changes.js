// Who changed what.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { line, moment } from '../ui/format.js';
import { button, empty, row } from '../ui/parts.js';

/** @type {Record<string, string | undefined>} */
const words = {
  template: 'photo', link: 'sign-in link', permit: 'access', pin: 'PIN', lock_outs: 'lock-outs',
  add: 'added', change: 'changed', enrol: 'enrolled', enrol_forced: 'enrolled in spite of a doubt', make: 'made', reembed: 're-embedded', remove: 'removed', rename: 'renamed', revoke: 'revoked', use: 'used',
  begin: 'begun', clear: 'removed', confirm: 'confirmed', displace: 'no longer opens alone', end: 'ended', erase: 'erased', export: 'exported', import: 'imported', install: 'begun', lock: 'locked', set: 'saved',
  fleet: 'site', site_lockdown: 'site lockdown', init: 'founded', invite: 'code made', join: 'joined', leave: 'left', promote: 'device promoted', expel: 'device expelled',
  upload: 'uploaded', went_back: 'went back',
};
const means = { account: '', site: ' of the site', token: ' (a token)', command: ' (on the command line)' };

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
  const what = action.split('.').map((word) => words[word] ?? word).join(' ').replace(/./, (first) => first.toUpperCase());
  const subject = person ? person.name || 'a removed person' : detail;
  return row(null, subject ? `${what}: ${subject}` : what, line(action === 'permit.change' && detail, `By ${by.name}${means[by.kind]}`, moment(time)));
}
