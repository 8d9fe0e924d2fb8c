//! Follows a game from its config through every service and module that it names, and then reads its other files.
//!
//! A fault is an error if each step of the way to it is sure to be taken, and otherwise a warning.

use std::collections::HashSet;
use std::rc::Rc;

use skyloom_lua::loader_path;

use super::native::Library;
use super::needs::{self, Need, Sort, modern};
use super::report::Report;
use super::report::Severity::{self, Warning};
use super::scan::Target;
use super::search::{Found, Search, replace_dots};
use super::source::Source;
use super::{Game, not_offered, shown, trees};
use crate::patterns;

struct Walk<'a> {
    game: &'a Game,
    report: &'a mut Report,
    search: Search<'a>,
    needs: Vec<Need>,
    /// Those that were not found. They wait, since a file that is read later may turn out to change the search.
    missing: Vec<Need>,
    followed: HashSet<(*const Source, Option<Vec<u8>>, Severity)>,
    used_libraries: Vec<(Rc<Library>, Severity)>,
    /// The first place at which the game changes how modules are found.
    search_change: Option<String>,
    /// The files under the working directory, once they are needed.
    all_files: Option<Vec<Vec<u8>>>,
}

pub fn check(game: &Game, report: &mut Report) {
    let mut walk = Walk {
        game,
        report,
        search: Search::new(game),
        needs: Vec::new(),
        missing: Vec::new(),
        followed: HashSet::new(),
        used_libraries: Vec::new(),
        search_change: None,
        all_files: None,
    };
    walk.needs = needs::of_config(game, walk.has_own_loader(), walk.report);
    walk.follow_needs();
    walk.read_the_paths();
    // The cluster's node list is Lua too, and `finish` reports it if it does not compile.
    game.config.env.get("cluster").inspect(|nodes| _ = walk.search.lua_file(nodes));
    walk.follow_needs();
    walk.finish();
}

impl Walk<'_> {
    fn has_own_loader(&mut self) -> bool {
        matches!(self.search.lua_file(&loader_path(&self.game.config.env)), Some(Found::Lua { .. }))
    }

    fn follow_needs(&mut self) {
        while !self.needs.is_empty() {
            while let Some(need) = self.needs.pop() {
                self.meet(need);
            }
            for need in std::mem::take(&mut self.missing) {
                self.explain_missing(need);
            }
        }
    }

    fn meet(&mut self, need: Need) {
        let (found, absent_feature) = match need.sort {
            Sort::File => (self.search.lua_file(&need.name), None),
            Sort::Module => {
                (self.search.module(&need.name, need.folder.as_deref()), not_offered::module(modern(&need.name)))
            }
            Sort::LuaService => {
                (self.search.lua_service("luaservice", &need.name), not_offered::lua_service(&need.name))
            }
            Sort::SnaxService => (self.search.lua_service("snax", &need.name), None),
            Sort::NativeService => (self.search.native_service(&need.name), not_offered::native_service(&need.name)),
        };
        let is_games_own = match &found {
            Some(Found::Lua { source, .. }) => !trees::holds(self.game, &source.name, &["lualib", "service"]),
            Some(Found::Native { .. }) => true,
            Some(Found::Builtin) | None => false,
        };
        match (found, absent_feature) {
            (_, Some(advice)) if !is_games_own => self.report.add(need.severity, &need.place, advice),
            (Some(found), _) => self.take(found, need),
            (None, _) => self.missing.push(need),
        }
    }

    fn take(&mut self, found: Found, need: Need) {
        match found {
            Found::Builtin => {}
            Found::Lua { source, folder } => {
                let runs_in_asker = matches!(need.sort, Sort::File | Sort::Module);
                self.follow(&source, if runs_in_asker { need.folder } else { folder }, need.severity);
            }
            Found::Native { library, entry } => {
                if library.failure.is_none() && !library.defines(&entry) {
                    let problem = format!("{} does not define {}", library.name, shown(&entry));
                    self.report.add(need.severity, &need.place, problem);
                }
                self.used_libraries.push((library, need.severity));
            }
        }
    }

    fn follow(&mut self, source: &Rc<Source>, folder: Option<Vec<u8>>, severity: Severity) {
        if !self.followed.insert((Rc::as_ptr(source), folder.clone(), severity)) {
            return;
        }
        if let Some((place, problem)) = &source.failure {
            self.report.add(severity, place, problem);
        }
        for found in &source.uses {
            let place = format!("{}:{}", source.name, found.line);
            let need = needs::of_use(found, &place, severity);
            self.needs.extend(need.map(|need| Need { folder: folder.clone(), ..need }));
            match &found.target {
                Target::SearchChange => _ = self.search_change.get_or_insert(place),
                Target::Call { module, function, .. } => {
                    let advice = not_offered::function(modern(module), function);
                    advice.inspect(|advice| self.report.add(Warning, &place, advice));
                }
                Target::Module(_) | Target::File(_) => {}
            }
        }
    }

    fn explain_missing(&mut self, need: Need) {
        let own_loader = self.has_own_loader().then(|| "the game's own loader".to_owned());
        let snax_loader = self.game.config.env.get("snax_loader").map(|_| "the snax_loader".to_owned());
        let (what, finder) = match need.sort {
            Sort::File => ("file", None),
            Sort::Module => {
                ("module", self.search_change.as_ref().map(|place| format!("the search that {place} sets up")))
            }
            Sort::LuaService => ("Lua service", own_loader),
            Sort::SnaxService => ("snax service", snax_loader),
            Sort::NativeService => ("native service", None),
        };
        let keys = match need.sort {
            Sort::File => "",
            Sort::Module => " on lua_path or lua_cpath",
            Sort::LuaService => " on luaservice",
            Sort::SnaxService => " on the path snax",
            Sort::NativeService => " on cpath",
        };
        let problem = format!("there is no {what} '{}'{keys}", String::from_utf8_lossy(&need.name));
        let Some(finder) = finder else { return self.report.add(need.severity, &need.place, problem) };
        match self.look_everywhere(&need) {
            Some(found) => self.take(found, Need { severity: Warning, ..need }),
            None => self.report.add(Warning, &need.place, format!("{problem}, though {finder} may find one")),
        }
    }

    /// Takes any folder under the working directory for one that the game's own search may include.
    fn look_everywhere(&mut self, need: &Need) -> Option<Found> {
        let files = self.all_files.get_or_insert_with(|| patterns::files_under(b"").unwrap_or_default());
        let name = if need.sort == Sort::Module { replace_dots(&need.name, b'/') } else { need.name.clone() };
        let root = name.split(|&byte| byte == b'/').next()?;
        let patterns_for = |name: &[u8], ending: &[u8]| {
            let tail = [name, ending].concat();
            let folders = files.iter().filter_map(|file| file.strip_suffix(&tail[..]));
            let folders = folders.filter(|folder| folder.is_empty() || folder.ends_with(b"/"));
            folders.flat_map(|folder| [folder, b"?", ending, b";"].concat()).collect::<Vec<_>>()
        };
        let path = [patterns_for(&name, b".lua"), patterns_for(&name, b"/init.lua")].concat();
        self.search.module_on(&need.name, &path, &[patterns_for(&name, b".so"), patterns_for(root, b".so")].concat())
    }

    /// Reads every file on the paths. Any service may be launched under a name that the game computes.
    fn read_the_paths(&mut self) {
        for key in ["luaservice", "snax", "lua_path", "lua_cpath", "cpath"] {
            for pattern in patterns::split(&self.search.list(key)) {
                let names = patterns::names(pattern);
                for name in
                    names.inspect_err(|it| self.report.add(Warning, self.game.place_of(key), it)).unwrap_or_default()
                {
                    let path = patterns::fill(pattern, &name);
                    if key.ends_with("cpath") {
                        self.search.library(&path);
                    } else if let Some(Found::Lua { source, .. }) = self.search.lua_file(&path) {
                        // A file in a folder below is more often a service's module.
                        let is_service = key != "lua_path" && !name.contains(&b'/');
                        if is_service && !trees::is_skynets_service(self.game, &source.name, &name) {
                            let sort = if key == "snax" { Sort::SnaxService } else { Sort::LuaService };
                            self.needs.push(Need::new((sort, &name), &source.name, Warning));
                        }
                    }
                }
            }
        }
    }

    fn finish(self) {
        let Search { sources, libraries, .. } = &self.search;
        for (place, problem) in sources.values().filter_map(|source| source.failure.as_ref()) {
            self.report.add(Warning, place, problem);
        }
        for (library, severity) in
            libraries.values().map(|library| (library.clone(), Warning)).chain(self.used_libraries)
        {
            library.failure.iter().for_each(|problem| self.report.add(severity, &library.name, problem));
            // Native services, and modules that are loaded with "*", lend their symbols to those that come later.
            let is_lent = |symbol: &&str| libraries.values().any(|other| other.defines(symbol.as_bytes()));
            let (lent, absent): (Vec<_>, Vec<_>) = library.unresolved.iter().map(String::as_str).partition(is_lent);
            if !absent.is_empty() {
                self.report.add(severity, &library.name, format!("has unresolved symbols: {}", absent.join(", ")));
            }
            if !lent.is_empty() {
                let problem = format!("loads only after the game's library that defines {}", lent.join(", "));
                self.report.add(Warning, &library.name, problem);
            }
        }
        self.report.read = Some((sources.len(), libraries.len()));
    }
}
