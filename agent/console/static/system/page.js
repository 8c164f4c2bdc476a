// The System page, and an admin's further tabs.

import { may } from '../ui/roles.js';
import { tabbed } from '../ui/tabbed.js';
import { accountsTab } from './accounts.js';
import { changesTab } from './changes.js';
import { overviewTab } from './overview.js';
import { updateTab } from './update.js';

/** @type {[id: string, label: string, page: import('../shell.js').Page][]} */
const parts = [['', 'Overview', overviewTab], ['accounts', 'Accounts', accountsTab], ['changes', 'Changes', changesTab], ['update', 'Update', updateTab]];

/** @type {import('../shell.js').Page} */
export function systemPage(visit) {
  return tabbed('System', may(visit.me, 'admin') ? parts : parts.slice(0, 1), visit);
}
