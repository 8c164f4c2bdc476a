// The account of whoever is signed in.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { field, newPassword } from '../public/form.js';
import { ask, dialog } from '../ui/dialog.js';
import { button, facts } from '../ui/parts.js';
import { toast } from '../ui/toast.js';

/** @param {import('../public/api.js').Schemas['Caller']} me */
export function showAccount(me) {
  const element = dialog('Your account', facts([['Name', me.name], ['Role', me.role]]), h('div', { class: 'actions' },
    button('Change password', () => {
      element.close();
      changePassword();
    }),
    button('Sign out', signOut, { icon: 'exit' })));
}

async function signOut() {
  // Whoever signs in next starts at Live, and the address keeps no search.
  history.replaceState(null, '', '#/');
  await api('delete', 'session');
  location.reload();
}

function changePassword() {
  const current = h('input', { name: 'current', type: 'password', autocomplete: 'current-password', required: true });
  const [password, passwordField] = newPassword('New password');
  ask({
    title: 'Change your password',
    content: [field('Current password', current), passwordField],
    verb: 'Save',
    submit: async () => {
      await api('put', 'session/password', { body: { current: current.value, password: password.value } });
      toast('Your password is changed, and your other sign-ins have ended.');
    },
  });
}
