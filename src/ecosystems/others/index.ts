// The little that is known of tools whose ecosystem has no module of its own.

import type { Ecosystem } from '../ecosystem.ts';

export const others: Ecosystem = {
  name: 'others',
};
