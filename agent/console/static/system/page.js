// The System page, and an admin's further tabs.

import { heading, tabs } from '../ui/parts.js';
import { may } from '../ui/roles.js';
import { accountsTab } from './accounts.js';
import { changesTab } from './changes.js';
import { overviewTab } from './overview.js';
import { updateTab } from './update.js';

/** @type {[id: string, label: string, page: import('../shell.js').Page][]} */
const parts = [['', 'Overview', overviewTab], ['accounts', 'Accounts', accountsTab], ['changes', 'Changes', changesTab], ['update', 'Update', updateTab]];

/** @type {import('../shell.js').Page} */
export async function systemPage(visit) {
  const [current, , page] = parts.find(([id]) => id === visit.id) ?? parts[0];
  return [
    heading('System'),
    may(visit.me, 'admin') && tabs(parts.map(([id, label]) => [label, `#/system/${id}`, id === current])),
    ...await page(visit),
  ];
}
