import { NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useEffect, useState, type ComponentProps, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { useSearchParams } from 'react-router';
import type { Status } from './status.tsx';

interface Props {
  /** Of its parameter in the URL. */
  name: string;
  label: string;
}

/** The filters of these names that the URL sets. */
export function useFilters(...names: string[]): Record<string, string> {
  const [params] = useSearchParams();
  return Object.fromEntries([...params].filter(([name]) => names.includes(name)));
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
    <SimpleGrid role="search" spacing="xs" style={{ gridTemplateColumns: 'repeat(auto-fill, minmax(156px, 1fr))' }}>
      {children}
    </SimpleGrid>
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

export function StatusFilter({ among }: { among: readonly ComponentProps<typeof Status>['of'][] }): ReactNode {
  const { t } = useTranslation();
  const options = among.map((value) => ({ value, label: t(`status.${value}`) }));
  return <ChoiceFilter name="status" label={t('common.status')} options={options} />;
}

export function TextFilter({ name, label, example }: Props & { example?: string }): ReactNode {
  const [value, set] = useFilter(name);
  const [typed, setTyped] = useState(value);
  const setSoon = useDebouncedCallback(set, 300);
  useEffect(() => setTyped(value), [value]);

  function type(text: string): void {
    setTyped(text);
    setSoon(text);
  }
  return (
    <TextInput
      size="xs"
      type="search"
      placeholder={example}
      label={label}
      value={typed}
      onChange={({ target }) => type(target.value)}
    />
  );
}

/** The field shows local time. The URL holds UTC, so that a link means the same to everyone. */
export function TimeFilter({ name, label }: Props): ReactNode {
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
