// Decides whose each photo is. A wrong guess would enrol one person as another, so it asks unless that is plain.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { count } from '../ui/format.js';
import { select } from '../ui/parts.js';

/** @typedef {import('./files.js').Picked} Picked */
/** @typedef {Picked & {name: string}} Named */

const byFile = (/** @type {Picked} */ { file }) => file.name.replace(/\.[^.]*$/, '');
const byFolder = (/** @type {Picked} */ picked) => picked.path.split('/').at(-2) ?? byFile(picked);

/**
 * @param {Picked[]} files
 * @param {string} typed The name on the page, if any.
 * @param {string} given What each of them will be given, if anything.
 * @param {(named: Named[]) => void} proceed Not called if the user cancels.
 */
export function nameFiles(files, typed, given, proceed) {
  const folders = new Set(files.map(({ path }) => path.replace(/[^/]*$/, '')));
  if (typed && folders.size === 1) {
    proceed(files.map((picked) => ({ ...picked, name: typed })));
    return;
  }

  const name = h('input', { name: 'name', value: typed, autocomplete: 'off', autocapitalize: 'words' });
  /** @type {[label: string, nameOf: (picked: Picked) => string][]} */
  const rules = [['Just one person', () => name.value], ['One person for each file', byFile]];
  if (files.some(({ path }) => path.includes('/'))) rules.unshift(['One person for each folder', byFolder]);
  const rule = select('rule', rules.map(([label]) => [label, label]));
  const nameField = field('Name', name);
  const preview = h('p', { class: 'notice neutral', role: 'status' });
  const named = () => files.map((picked) => ({ ...picked, name: rules[rule.selectedIndex][1](picked) }));

  function explainRule() {
    name.required = rule.value === 'Just one person';
    nameField.hidden = !name.required;
    const names = [...new Set(named().map((each) => each.name))];
    preview.textContent = name.required ? '' : `${count(names.length, 'person', 'people')}: ${names.slice(0, 6).join(', ')}${names.length > 6 ? ' …' : ''}`;
  }
  rule.onchange = explainRule;
  explainRule();
  ask({
    title: files.length > 1 ? `Who is in these ${count(files.length, 'photo')}?` : 'Who is in this photo?',
    content: [field('They show', rule), nameField, preview, given && h('p', { class: 'notice warn' }, `Each person will be given ${given}.`)],
    verb: 'Enrol',
    submit: async () => proceed(named()),
  });
}
