import { Group, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useEffect, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import type { StatusName } from './status.tsx';

const WHOLE_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

interface Props {
  /** The name of the filter's parameter in the URL. */
  name: string;
  label: string;
}

/** The filters of these names that the URL sets. */
export function useFilters(...names: string[]): Record<string, string> {
  const [params] = useSearchParams();
  return Object.fromEntries([...params].filter(([name, value]) => value && names.includes(name)));
}

/** Changing a filter goes back to the first page. */
function useFilter(name: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  function set(value: string): void {
    const others = [...new URLSearchParams(location.search)].filter(
      ([other]) => ![name, 'cursor', 'id'].includes(other),
    );
    setParams(value ? [...others, [name, value]] : others, { replace: true });
  }
  return [params.get(name) ?? '', set];
}

export function Filters({ children }: { children: ReactNode }): ReactNode {
  return (
    <Group role="search" gap="xs" align="start" className="filters">
      {children}
    </Group>
  );
}

type Option = string | { value: string; label: string };

export function ChoiceFilter({ name, label, options }: Props & { options: Option[] }): ReactNode {
  const { t } = useTranslation();
  const [value, set] = useFilter(name);
  return (
    <NativeSelect
      size="xs"
      label={label}
      value={value}
      data={[{ value: '', label: t('common.any') }, ...options]}
      onChange={({ target }) => set(target.value)}
    />
  );
}

export function StatusFilter({ among }: { among: readonly StatusName[] }): ReactNode {
  const { t } = useTranslation();
  const options = among.map((value) => ({ value, label: t(`status.${value}`) }));
  return <ChoiceFilter name="status" label={t('common.status')} options={options} />;
}

export function TextFilter({ name, label, example, isId }: Props & { example?: string; isId?: boolean }): ReactNode {
  const { t } = useTranslation();
  const [value, set] = useFilter(name);
  const [typed, setTyped] = useState(value);
  const setSoon = useDebouncedCallback(set, 300);
  useEffect(() => setTyped(value), [value]);

  // Lists show only the end of an id, and the server cannot search by that.
  const isPartial = (text: string): boolean => Boolean(isId && text) && !WHOLE_ID.test(text);

  function type(given: string): void {
    const text = isId ? given.trim() : given;
    setTyped(text);
    if (!isPartial(text)) setSoon(text);
  }
  return (
    <TextInput
      size="xs"
      type="search"
      placeholder={example}
      label={label}
      value={typed}
      error={isPartial(typed) && t('runs.wholeId')}
      onChange={({ target }) => type(target.value)}
    />
  );
}

export function PeriodFilter(): ReactNode {
  const { t } = useTranslation();
  return (
    <Group gap="xs" grow flex="1 1 362px" maw={410}>
      <TimeFilter name="from" label={t('common.from')} />
      <TimeFilter name="to" label={t('common.to')} />
    </Group>
  );
}

/** The field shows local time. The URL holds UTC, so that a link means the same to everyone. */
function TimeFilter({ name, label }: Props): ReactNode {
  const [value, set] = useFilter(name);
  const at = new Date(value);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);
  return (
    <TextInput
      size="xs"
      type="datetime-local"
      label={label}
      defaultValue={local}
      onChange={({ target }) => set(new Date(target.value).toJSON() ?? '')}
    />
  );
}
