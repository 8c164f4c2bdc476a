// Accounts, for people, and tokens, for programs.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field, newPassword } from '../public/form.js';
import { ask, dialog } from '../ui/dialog.js';
import { day, line } from '../ui/format.js';
import { button, card, copyable, row, select } from '../ui/parts.js';
import { roles } from '../ui/roles.js';

/** @typedef {import('../public/api.js').Schemas['Holder']} Holder */

/** @type {import('../shell.js').Page} */
export async function accountsTab({ me, signal, reload }) {
  const [{ accounts }, { tokens }] = await Promise.all([api('get', 'accounts', { signal }), api('get', 'tokens', { signal })]);
  const about = (/** @type {Holder} */ { id, role, created }) => line(role, id === me.id ? 'you' : day(created));

  function addAccount() {
    const { fields, values } = holderFields();
    const [password, passwordField] = newPassword();
    ask({
      title: 'Add an account',
      content: [...fields, passwordField],
      verb: 'Add the account',
      submit: () => api('post', 'accounts', { body: { ...values(), password: password.value } }).then(reload),
    });
  }

  /** @param {Holder} account */
  function changeAccount(account) {
    const { fields, values } = holderFields(account);
    const [password, passwordField] = newPassword('New password, if wanted');
    password.required = false;
    ask({
      title: 'Change an account',
      content: [...fields, passwordField, h('small', {}, 'Saving signs them out everywhere.')],
      verb: 'Save',
      submit: () => api('patch', 'accounts/{account}', { params: { account: account.id }, body: { role: values().role, password: password.value || undefined } }).then(reload),
    });
  }

  const removeAccount = (/** @type {Holder} */ { id, name }) => ask({
    title: 'Remove this account?',
    content: [h('p', {}, h('strong', {}, name), ' will be signed out at once.')],
    verb: 'Remove the account',
    danger: true,
    submit: () => api('delete', 'accounts/{account}', { params: { account: id } }).then(reload),
  });

  function addToken() {
    const { fields, values } = holderFields();
    ask({
      title: 'Make a token',
      content: fields,
      verb: 'Make the token',
      submit: async () => {
        const { token } = await api('post', 'tokens', { body: values() });
        reload();
        dialog('Your new token', copyable('Token', token, 'Copy it now. It will not be shown again.'));
      },
    });
  }

  const revokeToken = (/** @type {Holder} */ { id, name }) => ask({
    title: 'Revoke this token?',
    content: [h('p', {}, 'Whatever uses ', h('strong', {}, name), ' will stop working at once.')],
    verb: 'Revoke the token',
    danger: true,
    submit: () => api('delete', 'tokens/{token}', { params: { token: id } }).then(reload),
  });

  return [
    card('Accounts', button('Add an account', addAccount, { icon: 'plus' }), h('ul', { class: 'rows' }, ...accounts.map((account) =>
      row(null, account.name, about(account),
        button('Change', () => changeAccount(account), { class: 'plain' }),
        account.id !== me.id && button('Remove', () => removeAccount(account), { class: 'plain' }))))),
    card('Tokens', button('Make a token', addToken, { icon: 'plus' }), tokens.length
      ? h('ul', { class: 'rows' }, ...tokens.map((token) => row(null, token.name, about(token), button('Revoke', () => revokeToken(token), { class: 'plain' }))))
      : h('p', { class: 'quiet' }, 'A token lets a program such as Double Take or Prometheus use Lintel. Make one for each.')),
  ];
}

/** @param {Holder} [holder] Absent for a new one. */
function holderFields(holder) {
  const name = h('input', { name: 'name', required: true, autocomplete: 'off', autocapitalize: 'none', value: holder?.name, disabled: Boolean(holder) });
  const role = select('role', roles, holder?.role);
  return { fields: [field('Name', name), field('Role', role)], values: () => ({ name: name.value, role: roles[role.selectedIndex][0] }) };
}
