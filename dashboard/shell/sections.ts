import {
  Activity,
  Banknote,
  Brain,
  ChartColumn,
  Inbox,
  KeyRound,
  ScrollText,
  Search,
  Users,
  Webhook,
  MessagesSquare,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import type { RouteObject } from 'react-router';
import type { Permission } from '../../api/types.ts';
import type { Text } from '../text/index.ts';

interface Section {
  /** Also its path. */
  name: keyof Text['section'];
  icon: LucideIcon;
  needs: Permission;
  /** Each is loaded when it is first opened. */
  pages: RouteObject[];
}

/** In the order of the menu. A person's home is the first that they may see. */
export const SECTIONS: Section[] = [
  {
    name: 'approvals',
    icon: Inbox,
    needs: 'inspect',
    pages: [{ path: ':tab?', lazy: () => import('../approvals/page.tsx') }],
  },
  {
    name: 'overview',
    icon: ChartColumn,
    needs: 'inspect',
    pages: [{ index: true, lazy: () => import('../overview/page.tsx') }],
  },
  {
    name: 'runs',
    icon: Activity,
    needs: 'read',
    pages: [
      { index: true, lazy: () => import('../runs/page.tsx') },
      { path: ':id', lazy: () => import('../run/page.tsx') },
    ],
  },
  {
    name: 'search',
    icon: Search,
    needs: 'read',
    pages: [{ index: true, lazy: () => import('../search/page.tsx') }],
  },
  {
    name: 'ledger',
    icon: Banknote,
    needs: 'inspect',
    pages: [{ index: true, lazy: () => import('../ledger/page.tsx') }],
  },
  {
    name: 'playground',
    icon: MessagesSquare,
    needs: 'submit',
    pages: [{ index: true, lazy: () => import('../playground/page.tsx') }],
  },
  {
    name: 'agents',
    icon: Workflow,
    needs: 'read',
    pages: [{ index: true, lazy: () => import('../catalog/page.tsx') }],
  },
  {
    name: 'memory',
    icon: Brain,
    needs: 'read',
    pages: [{ index: true, lazy: () => import('../memory/page.tsx') }],
  },
  {
    name: 'audit',
    icon: ScrollText,
    needs: 'inspect',
    pages: [{ index: true, lazy: () => import('../audit/page.tsx') }],
  },
  {
    name: 'people',
    icon: Users,
    needs: 'administer',
    pages: [{ index: true, lazy: () => import('../keys/people-page.tsx') }],
  },
  {
    name: 'keys',
    icon: KeyRound,
    needs: 'administer',
    pages: [{ index: true, lazy: () => import('../keys/page.tsx') }],
  },
  {
    name: 'webhooks',
    icon: Webhook,
    needs: 'administer',
    pages: [
      { index: true, lazy: () => import('../webhooks/page.tsx') },
      { path: ':id', lazy: () => import('../webhooks/deliveries.tsx') },
    ],
  },
];
