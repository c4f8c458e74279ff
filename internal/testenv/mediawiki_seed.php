<?php

require_once getenv( 'MW_INSTALL_PATH' ) . '/maintenance/Maintenance.php';

class Seed extends Maintenance {
	public function execute() {
		$services = MediaWiki\MediaWikiServices::getInstance();
		$user = User::newSystemUser( User::MAINTENANCE_SCRIPT_USER, [ 'steal' => true ] );
		foreach ( json_decode( file_get_contents( __DIR__ . '/pages.json' ) ) as $page ) {
			$title = Title::newFromText( $page->Title );
			$services->getWikiPageFactory()->newFromTitle( $title )
				->doUserEditContent( ContentHandler::makeContent( $page->Text, $title ), $user, '' );
			foreach ( $page->Uploads ?? [] as $number => $path ) {
				// An older upload is archived under the second in which it was replaced.
				sleep( $number > 1 ? 1 : 0 );
				$status = $services->getRepoGroup()->getLocalRepo()->newFile( $title )
					->upload( $path, '', $page->Text, 0, false, (string)( 20200101000000 + $number ), $user );
				if ( !$status->isOK() ) {
					$this->fatalError( (string)$status );
				}
			}
			DeferredUpdates::doUpdates();
		}
		$services->getJobRunner()->run( [] );
	}
}

$maintClass = Seed::class;
require_once RUN_MAINTENANCE_IF_MAIN;
