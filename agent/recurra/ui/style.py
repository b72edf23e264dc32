"""The page's look: one column on a phone and two on a desktop, light or dark as the system says."""

STYLE = """
:root { color-scheme: light dark; --page: #f2f4f7; --card: #fff; --ink: #1c2430; --quiet: #5b6675; --line: #d3d9e2; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1d232c; --ink: #e8ecf2; --quiet: #9ba7b6; --line: #3a4452; }
}
* { box-sizing: border-box; min-width: 0; }
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.4 system-ui, sans-serif; }
main { display: grid; gap: 0 16px; max-width: 960px; margin: auto; padding: 12px; overflow-wrap: anywhere; }
@media (min-width: 760px) { main { grid-template-columns: 1fr 1fr; } main > header, main > p { grid-column: 1 / -1; } }
header { display: flex; gap: 10px; align-items: baseline; margin: 0 4px 10px; color: var(--quiet); }
h1 { flex: none; margin: 0; font-size: 20px; color: var(--ink); }
h2 { margin: 0 0 6px; font-size: 15px; color: var(--quiet); }
p { margin: 8px 0; }
section { margin-bottom: 12px; padding: 14px 16px; border-radius: 14px; background: var(--card); }
section:empty { display: none; }
#question { outline: 2px solid #ccbb44; }
#prediction { margin: 0; font-size: 36px; font-weight: 700; line-height: 1.15; }
.quiet, .keys, .ticks { margin: 2px 0; font-size: 14px; color: var(--quiet); }
.note { margin: 0 0 12px; padding: 10px 14px; border-radius: 10px; background: #22883333; }
.failed { background: #ee667740; }
input, button { min-height: 44px; padding: 0 12px; border: 1px solid var(--line); border-radius: 10px; }
input, button { font: inherit; color: inherit; background: var(--card); }
button { background: var(--page); font-weight: 600; cursor: pointer; }
button.plain { width: 100%; background: none; font-weight: 400; }
.row, label, #span, .keys { display: flex; gap: 8px; align-items: center; }
.row input, .row span { flex: 1; }
.row button, .swatch { flex: none; }
#span, .keys { flex-wrap: wrap; gap: 0 14px; }
[type=radio] { min-height: 44px; width: 20px; margin: 0; }
[type=number] { width: 72px; }
.upwards { display: flex; flex-direction: column-reverse; }
#classes, .buttons { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 8px; }
#classes button, .buttons button { min-height: 56px; font-size: 18px; }
button .swatch, .keys .swatch { margin-right: 6px; }
.strip { display: block; width: 100%; height: 30px; margin-bottom: 8px; border-radius: 6px; background: var(--page); }
.ticks { display: flex; justify-content: space-between; }
"""
