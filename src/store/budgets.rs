//! What each run, group and team session has spent, and the limits that are not in `council.json`.

use rusqlite::params;

use super::{Json, Sql, Tables};
use crate::model::{Account, Book};

impl Tables<'_> {
    pub fn book(&self, account: &Account) -> Sql<Book> {
        let sql = "SELECT book FROM budgets WHERE scope = ? AND id = ?";
        Ok(self.values(sql, params![Json(account.scope), account.id])?.pop().unwrap_or_default())
    }

    /// Changes what is stored now, which another process may have added to.
    pub fn change_book(&self, account: &Account, change: impl FnOnce(&mut Book)) -> Sql<Book> {
        let mut book = self.book(account)?;
        change(&mut book);
        self.run("REPLACE INTO budgets VALUES (?, ?, ?)", params![Json(account.scope), account.id, Json(&book)])?;
        Ok(book)
    }
}
