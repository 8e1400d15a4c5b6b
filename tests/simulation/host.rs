//! The host's end of a connection, for every request but a job.

use super::jobs;
use super::labels::Labelled;
use super::tokens::Datastore;
use super::world::{Config, Damage, World};
use crate::cluster::protocol::facts::{
    ClusterFacts, Condition, EtcdFacts, Facts, Membership, NodeFacts, Parts,
};
use crate::cluster::protocol::{Answer, LeaseState, Request};
use crate::cluster::record::{Inventory, Note, Subject};
use crate::digest::{Digest, Sha256};
use crate::error::{Code, Error, Result};
use crate::host::reboot::RebootNeed;
use crate::host::service::Process;

pub fn failure(code: Code, message: &str) -> Error {
    Error::new(code, message, "The simulation has no advice.")
}

pub fn hash_of_the_ca(ca: usize) -> Sha256 {
    Sha256::of(&ca.to_le_bytes())
}

pub fn inventory(config: &Config) -> Inventory {
    config
        .iter()
        .map(|(key, value)| (Subject::Key(key.clone()), Digest::of(value.as_bytes())))
        .collect()
}

impl World {
    fn api_of(&self, index: usize) -> Result<usize> {
        self.api(index).ok_or_else(|| failure(Code::ApiFailed, "the API does not answer"))
    }

    pub fn require_space(&self, index: usize) -> Result<()> {
        if self.machines[index].damage == Some(Damage::FullDisk) {
            return Err(failure(Code::DiskFull, "the disk is full"));
        }
        Ok(())
    }

    pub fn answer(&mut self, index: usize, run: usize, request: &Request) -> Result<Answer> {
        Ok(match request {
            Request::Facts => {
                let is_healthy = self.is_healthy(index);
                self.runs[run].was_healthy.insert(index, is_healthy);
                Answer::Facts(Box::new(self.facts(index)))
            }
            Request::Cluster => Answer::Cluster(self.cluster_facts(self.api_of(index)?)),
            Request::Health(topics) => Answer::Health(self.health(index, topics)),
            Request::FlappingPods => {
                self.api_of(index).map(|_| Answer::FlappingPods(Default::default()))?
            }
            Request::GateNote(note) => {
                let store = self.api_of(index)?;
                self.stores[store].gate_note = note.clone();
                Answer::Done
            }
            Request::BlockedDrains(drains) => {
                self.log.push(format!("  the forecast for {:?}", drains.keys()));
                self.api_of(index).map(|_| Answer::BlockedDrains(Default::default()))?
            }
            Request::StoredMembers => {
                let (store, _) = self.machines[index].etcd().unwrap();
                let members = self.stores[*store].members.iter();
                Answer::StoredMembers(
                    members.map(|(_, machine)| self.machines[*machine].address).collect(),
                )
            }
            Request::Tokens if self.machines[index].data.is_none() => {
                return Err(failure(Code::CheckFailed, "there is no server/token"));
            }
            Request::Tokens => Answer::Tokens(self.tokens_of(index)),
            Request::Token(request) => {
                self.questions_about_tokens += 1;
                self.answer_about_tokens(index, run, request)?
            }
            Request::Ca(url) => {
                let server = self
                    .server_at(url)
                    .ok_or_else(|| failure(Code::ServerUnreachable, "no answer"))?;
                Answer::Ca(hash_of_the_ca(self.machines[server].data.as_ref().unwrap().ca))
            }
            Request::RebootNeed => Answer::RebootNeed(
                self.machines[index].power.need.clone().unwrap_or(RebootNeed::No),
            ),
            Request::Note(notes) => {
                self.require_space(index)?;
                notes.iter().for_each(|note| self.machines[index].record.take(note));
                if let [Note::Round(round)] = notes.as_slice()
                    && round.has_ended
                {
                    self.end_the_round(run, &round.id);
                }
                Answer::Done
            }
            Request::Adopt(goal) => {
                self.require_space(index)?;
                let machine = &mut self.machines[index];
                machine.record.claim(&inventory(&jobs::settings_of(goal)));
                machine.record.settle(&inventory(&machine.config));
                machine.note_what_is_set(&jobs::settings_of(goal));
                Answer::Done
            }
            Request::Label(labelling) => {
                self.label(self.api_of(index)?, labelling).map(|()| Answer::Done)?
            }
            Request::Name(name) => {
                let store = self.api_of(index)?;
                self.stores[store].name = Some(name.clone());
                Answer::Done
            }
            // The simulated hosts have no CNI.
            Request::Network(_) => {
                Answer::Network(crate::cluster::protocol::network::NetworkAnswer::PodNetwork(None))
            }
            Request::Lacks(_) | Request::LacksImages(_) => Answer::Lacks(Vec::new()),
            Request::OfferImages(offer) => {
                self.offer_images(index, offer).map(|()| Answer::Done)?
            }
            Request::Import => Answer::Import(self.follow_the_import(index)),
            Request::Hold => {
                self.machines[index].is_held = true;
                Answer::Done
            }
            Request::ForgetPasswords(_) => self.api_of(index).map(|_| Answer::Done)?,
            Request::DropTheCopy => Answer::Done,
            Request::Claim { .. } | Request::KeepClaim | Request::Unclaim => {
                self.claim(index, run, request)
            }
            Request::Lease { holder, stale } => {
                Answer::Lease(self.lease(index, holder, stale.as_deref()))
            }
            Request::Holder => {
                let lease = self.stores[self.api_of(index)?].lease.clone();
                Answer::Holder(lease.map(|(holder, _)| holder))
            }
            Request::Release { holder } => {
                let store = self.api_of(index)?;
                self.stores[store].lease.take_if(|(own, _)| own == holder);
                Answer::Done
            }
            other => panic!("the simulation has no {other:?}"),
        })
    }

    fn claim(&mut self, index: usize, run: usize, request: &Request) -> Answer {
        let owner = self.claims.get(&index).map(|(owner, _)| *owner);
        if let Request::Claim { holder } = request {
            self.runs[run].holder = holder.clone();
        }
        let is_granted =
            owner == Some(run) || (owner.is_none() && matches!(request, Request::Claim { .. }));
        if is_granted && matches!(request, Request::Unclaim) {
            self.claims.remove(&index);
        } else if is_granted {
            self.claims.insert(index, (run, self.now));
        }
        Answer::Claim(is_granted)
    }

    fn lease(&mut self, index: usize, holder: &str, stale: Option<&str>) -> LeaseState {
        let Some(store) = self.api(index) else { return LeaseState::NoApi };
        if let Some((other, revision)) = &self.stores[store].lease
            && other != holder
            && stale != Some(&revision.to_string())
        {
            return LeaseState::Taken { holder: other.clone(), revision: revision.to_string() };
        }
        self.stores[store].lease = Some((holder.into(), self.next_number()));
        LeaseState::Held
    }

    fn facts(&self, index: usize) -> Facts {
        let machine = &self.machines[index];
        let condition = match &machine.service {
            None => Condition::Stopped,
            Some(_) if self.is_healthy(index) => Condition::Healthy,
            Some(_) => Condition::Unwell("it does not answer".into()),
        };
        let membership = machine.data.as_ref().map(|data| Membership {
            node_name: machine.name.clone(),
            name_without_id: Some(machine.name.clone()),
            ca: Some(hash_of_the_ca(data.ca)),
            server: machine.server.clone(),
            has_a_token: machine.has_a_token,
            token_hash: self.hash_of_its_token(index),
            drop_in_with_the_server: machine.has_a_drop_in.then(|| "a drop-in".into()),
            drop_in_with_the_token: (machine.has_a_drop_in && !machine.tokens.has_left_the_drop_in)
                .then(|| "a drop-in".into()),
            data_version: Some(data.version.clone()),
            parts: machine.parts(),
            lacks_its_database: machine.is_a_server()
                && machine.parts() != Parts::NoEtcd
                && data.etcd.is_none(),
            holds_data: data.etcd.is_some(),
            etcd: data.etcd.as_ref().map(|(store, name)| EtcdFacts {
                last_applied: None,
                name: Some(name.clone()),
                members: self.runs_etcd(index).then(|| self.members(*store, index)),
            }),
            ..Membership::default()
        });
        let membership = membership.map(|own| match self.datastore {
            Datastore::Sqlite if machine.is_a_server() => {
                Membership { etcd: None, parts: Parts::NoEtcd, ..own }
            }
            Datastore::External => Membership { etcd: None, holds_data: false, ..own },
            Datastore::Etcd | Datastore::Sqlite => own,
        });
        Facts {
            host_name: Some(machine.name.clone()),
            address: Some(machine.address),
            boot_id: Some(machine.power.boots.to_string()),
            clock: self.now.as_millis() as u64,
            role: machine.role,
            version: machine.version.clone(),
            running_version: machine.service.as_ref().map(|service| service.version.clone()),
            image_archives: vec![super::images::ARCHIVE.into()],
            imported: machine.early_copies.iter().flat_map(|copies| copies.seen.clone()).collect(),
            has_a_config: machine.role.is_some(),
            has_a_receipt: machine.version.is_some(),
            condition,
            process: machine.service.as_ref().map(|_| process(machine.starts)),
            restart_required: machine.needs_a_restart(),
            is_interrupted: machine.is_held,
            is_held: machine.is_held,
            is_drained: machine.is_drained,
            is_busy: machine.busy_for.is_some(),
            notes: machine.record.notes.clone(),
            membership,
            tokens: self.token_facts(index),
            ..Facts::default()
        }
    }

    fn cluster_facts(&self, store: usize) -> ClusterFacts {
        let bootstrap_tokens = Some(self.hashes_of_the_bootstrap_tokens(store));
        let store = &self.stores[store];
        let mut nodes = std::collections::BTreeMap::new();
        for (&index, version) in &store.nodes {
            let machine = &self.machines[index];
            let Labelled { live, applied } =
                store.labelled.get(&index).cloned().unwrap_or_default();
            let node = NodeFacts {
                live,
                applied,
                name: machine.name.clone(),
                address: Some(machine.address),
                role: super::file::role_of(&machine.name),
                os: super::file::os_of(&machine.name),
                version: Some(version.clone()),
                boot_id: Some(machine.power.boots.to_string()),
                is_ready: machine.is_up(),
                is_cordoned: machine.is_drained,
                is_cordoned_by_us: machine.is_drained,
            };
            nodes.insert(machine.name.clone(), node);
        }
        ClusterFacts {
            name: store.name.clone(),
            gate_note: store.gate_note.clone(),
            bootstrap_tokens,
            nodes,
        }
    }
}

fn process(starts: u32) -> Process {
    Process { pid: starts, started: 0 }
}
