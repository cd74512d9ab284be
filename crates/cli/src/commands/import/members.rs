//! Permissions as members.

use bailey_api::{Member, MemberKind};

use super::plan::Plan;
use super::rights::{Holder, Rights, Role, is_everyone};

impl Plan {
    pub fn take_members(&mut self, rights: &Rights) {
        rights.roles().for_each(|(holder, role)| self.take_member(holder, role));
        self.note(match self.instance.members().chain(self.team.members()).count() {
            0 => "no members were found; name them in instance.yaml",
            _ => "members have their names from Jenkins; change them to those that Kubernetes knows them by",
        });
    }

    fn take_member(&mut self, Holder { name, kind }: &Holder, role: Option<Role>) {
        let member_kind = if kind.as_deref() == Some("GROUP") { MemberKind::Group } else { MemberKind::User };
        let member = Member { kind: member_kind, name: name.into(), namespace: None };
        let what = format_args!("the member {name}");
        match role {
            _ if is_everyone(name) => {
                return self.note(format_args!("{name} is no member; name the groups that it stood for"));
            }
            None => return self.note(format_args!("{name} could not start builds, and so is no member")),
            Some(Role::Developer) => self.change_team(what, |team| team.spec.members.developers.push(member)),
            Some(Role::JobAdmin) => self.change_team(what, |team| team.spec.members.job_admins.push(member)),
            Some(Role::ControllerAdmin) => {
                self.change_instance(what, |it| it.spec.members.controller_admins.push(member))
            }
        }
        if kind.is_none() {
            self.note(format_args!("{name} is taken for a user; Jenkins does not say whether it is a group"));
        }
    }
}
