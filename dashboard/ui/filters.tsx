import { CloseButton, Group, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useEffect, useState, type ReactNode, type SyntheticEvent } from 'react';
import { useTranslation } from 'react-i18next';
import { NavigationType, useLocation, useNavigationType } from 'react-router';
import { INCOMPLETE, useFilter } from '../http/filters.ts';
import type { StatusName } from './status.tsx';

interface Props {
  /** The name of the filter's parameter in the URL. */
  name: string;
  label: string;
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
  // An old link may name what is no longer on offer. It is applied, so it is shown.
  const isOffered = !value || options.some((option) => (typeof option === 'string' ? option : option.value) === value);
  return (
    <NativeSelect
      size="xs"
      label={label}
      value={value}
      data={[{ value: '', label: t('common.any') }, ...options, ...(isOffered ? [] : [value])]}
      onChange={({ target }) => set(target.value)}
    />
  );
}

export function StatusFilter({ among }: { among: readonly StatusName[] }): ReactNode {
  const { t } = useTranslation();
  const options = among.map((value) => ({ value, label: t(`status.${value}`) }));
  return <ChoiceFilter name="status" label={t('common.status')} options={options} />;
}

export function TextFilter({
  name,
  label,
  example,
  isMain,
}: Props & { example?: string; isMain?: boolean }): ReactNode {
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
      size={isMain ? 'md' : 'xs'}
      type="search"
      autoFocus={isMain}
      placeholder={example}
      label={label}
      value={typed}
      onChange={({ target }) => type(target.value)}
      onBlur={() => setSoon.flush()}
    />
  );
}

export function SearchFilter(): ReactNode {
  const { t } = useTranslation();
  return <TextFilter name="q" label={t('common.search')} example={t('search.short')} />;
}

/** One that only a link sets. It is shown while it applies, and can be cleared. */
export function LinkedFilter({ name, label, format }: Props & { format: (value: string) => string }): ReactNode {
  const [value, set] = useFilter(name);
  return (
    value && (
      <TextInput
        size="xs"
        readOnly
        label={label}
        value={format(value)}
        rightSection={<ClearButton label={label} onClick={() => set('')} />}
      />
    )
  );
}

function ClearButton({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  const { t } = useTranslation();
  return <CloseButton size="sm" aria-label={t('filters.clear', { label })} onClick={onClick} />;
}

export function PeriodFilter(): ReactNode {
  const { t } = useTranslation();
  // A field cannot be given a half-typed time, so it keeps its own, and is made anew when a link or Back changes the URL.
  const { key } = useLocation();
  const isOwnChange = useNavigationType() === NavigationType.Replace;
  const [arrival, setArrival] = useState(key);
  if (!isOwnChange && arrival !== key) setArrival(key);
  return (
    <Group key={arrival} gap="xs" grow flex="1 1 400px" maw={440} align="start">
      <TimeFilter name="from" label={t('common.from')} />
      <TimeFilter name="to" label={t('common.to')} />
    </Group>
  );
}

/** The field shows local time. The URL holds UTC, so that a link means the same to everyone. */
function TimeFilter({ name, label }: Props): ReactNode {
  const { t } = useTranslation();
  const [value, set] = useFilter(name);
  const [clearings, setClearings] = useState(0);
  const at = new Date(value);
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);

  function read({ currentTarget: field }: SyntheticEvent<HTMLInputElement>): void {
    if (field.value && field.value === local) return;
    const shown = field.validity.badInput ? INCOMPLETE : (new Date(field.value).toJSON() ?? '');
    if (shown !== value) set(shown);
  }
  function clear(): void {
    set('');
    setClearings(clearings + 1);
  }
  return (
    <TextInput
      key={clearings}
      size="xs"
      type="datetime-local"
      max="8999-12-31T23:59"
      label={label}
      defaultValue={local}
      error={value === INCOMPLETE && t('filters.incomplete')}
      rightSection={value === INCOMPLETE && <ClearButton label={label} onClick={clear} />}
      onChange={read}
      // A browser tells of no change until the time is whole.
      onKeyUp={read}
    />
  );
}
