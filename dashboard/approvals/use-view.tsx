import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import type { Text } from '../text/index.ts';

/** These mean the same in every view. */
const SHARED_FILTERS = ['q', 'from', 'to'];

/** Which of a tab's lists the URL asks for, and the control that changes it. The first is the default. */
export function useView<View extends keyof Text['inbox']['view']>(views: [View, ...View[]]): [View, ReactNode] {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const view = views.find((each) => each === params.get('view')) ?? views[0];
  const switcher = (
    <SegmentedControl
      size="xs"
      value={view}
      data={views.map((value) => ({ value, label: t(`inbox.view.${value as keyof Text['inbox']['view']}`) }))}
      onChange={(next) => setParams([...[...params].filter(([name]) => SHARED_FILTERS.includes(name)), ['view', next]])}
    />
  );
  return [view, switcher];
}
