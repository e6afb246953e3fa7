//! What the judge found, as text or JSON.
