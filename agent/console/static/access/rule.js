// The page that adds a rule or changes one.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field, form } from '../public/form.js';
import { choices } from '../ui/choices.js';
import { ask } from '../ui/dialog.js';
import { back, button, card, heading, link, select } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { hoursEditor } from './hours-editor.js';

const list = '#/doors/rules';

/** @type {import('../shell.js').Page} */
export async function rulePage({ id, signal }) {
  const [policy, clock] = await Promise.all([api('get', 'access', { signal }), api('get', 'clock', { signal })]);
  const rule = policy.rules.find((each) => each.id === id);
  if (id && !rule) throw new Error('There is no such rule. It may have been removed.');
  const params = { rule: id };
  const name = h('input', { name: 'name', value: rule?.name, required: true, autocomplete: 'off', placeholder: 'Office hours' });
  const group = select('group', [['', 'Choose a group'], ...policy.groups.map((each) => /** @type {[string, string]} */ ([each.id, each.name]))], rule?.group);
  group.required = true;
  const doors = choices('Doors', policy.doors, rule?.doors);
  const hours = hoursEditor(rule?.hours);

  async function save() {
    const body = { name: name.value, group: group.value, doors: doors.value(), hours: hours.value() };
    await (rule ? api('put', 'access/rules/{rule}', { params, body }) : api('post', 'access/rules', { body }));
    toast('The rule is saved, and counts from now.');
    location.hash = list;
  }

  const remove = () => ask({
    title: 'Remove this rule?',
    content: [h('p', {}, h('strong', {}, rule?.name), ' will let nobody in from now.')],
    verb: 'Remove the rule',
    danger: true,
    submit: () => api('delete', 'access/rules/{rule}', { params }).then(() => location.replace(list)),
  });

  const fields = h('div', { class: 'split even' },
    card('Who and where', null, field('Name', name, 'Each grant is journalled with it.'), field('Group', group), doors.element),
    card('Hours', h('small', {}, clock.time_zone), hours.element, h('small', {}, 'On a holiday, only the hours for holidays count.')));
  return [
    back('Who may enter', list),
    heading(rule?.name ?? 'Add a rule', rule && button('Remove', remove, { class: 'danger' })),
    form([fields], [h('button', { class: 'primary' }, 'Save the rule'), link('Cancel', list)], save),
  ];
}
