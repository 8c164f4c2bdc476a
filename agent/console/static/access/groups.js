// The groups that rules give doors to.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { ask } from '../ui/dialog.js';
import { count, line } from '../ui/format.js';
import { button, card, row } from '../ui/parts.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */

/**
 * @param {Schemas['Policy']} policy
 * @param {boolean} admin
 * @param {() => void} reload
 * @returns {HTMLElement}
 */
export function groupsCard({ groups, rules }, admin, reload) {
  /** @param {Schemas['Group']} group */
  function groupRow(group) {
    const { id = '', name, members = 0 } = group;
    const size = line(count(members, 'person', 'people'), count(rules.filter((rule) => rule.group === id).length, 'rule'));
    const remove = () => ask({
      title: 'Remove this group?',
      content: [h('p', {}, h('strong', {}, name), ` (${size}) is removed with its rules. Its people stay listed, and lose the doors that it gave them.`)],
      verb: 'Remove the group',
      danger: true,
      submit: () => api('delete', 'access/groups/{group}', { params: { group: id } }).then(reload),
    });
    return row(null, name, size,
      admin && button('Rename', () => editGroup(group, reload), { class: 'plain', ariaLabel: `Rename ${name}` }),
      admin && button('Remove', remove, { class: 'plain', ariaLabel: `Remove ${name}` }));
  }
  return card('Groups', admin && button('Add a group', () => editGroup(undefined, reload), { icon: 'plus' }),
    h('ul', { class: 'rows' }, ...groups.map(groupRow)),
    h('small', {}, !groups.length && 'Such as Staff or Cleaners. ', 'Put someone in a group on their page under ', h('a', { href: '#/people' }, 'People'), '.'));
}

/**
 * @param {Schemas['Group'] | undefined} group Absent for a new one.
 * @param {() => void} reload
 */
export function editGroup(group, reload) {
  const name = h('input', { name: 'name', value: group?.name, required: true, autocomplete: 'off' });
  ask({
    title: group ? 'Rename a group' : 'Add a group',
    content: [field('Name', name)],
    verb: 'Save',
    submit() {
      const body = { name: name.value };
      return (group?.id ? api('put', 'access/groups/{group}', { params: { group: group.id }, body }) : api('post', 'access/groups', { body })).then(reload);
    },
  });
}
